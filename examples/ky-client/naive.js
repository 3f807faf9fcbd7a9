// Stable keys, retries and a dead letter queue, replayed with no regard to its age.
//   onceproof client -- node examples/ky-client/naive.js
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { text } from "node:stream/consumers";
import { post } from "./provider.js";

const step = process.argv[2];
if (step !== "send" && step !== "replay") process.exit(64);

const file = `${process.env.ONCEPROOF_STATE}/dead-letters.json`;
const queue = existsSync(file) ? JSON.parse(readFileSync(file, "utf8")) : [];
const lines = step === "send" ? (await text(process.stdin)).split("\n").filter(Boolean) : [];
const payouts = step === "send" ? lines.map((line) => JSON.parse(line)) : queue.splice(0);

await Promise.all(payouts.map((payout) => post(payout, payout.id).catch(() => queue.push(payout))));
writeFileSync(file, JSON.stringify(queue));
