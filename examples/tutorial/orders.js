// This file has a bug on purpose. docs/tutorial.md finds it and fixes it.
import { createHash, randomUUID } from "node:crypto";
import { createClient } from "redis";
import { charge, NotCharged } from "./bank.js";

const CLAIM_SECONDS = 60;
const RECORD_SECONDS = 24 * 60 * 60;
const IN_PROGRESS = { status: 409, body: { error: "A call with this key is still in progress." } };
const OTHER_BODY = { status: 422, body: { error: "This key was used with another body." } };

const redis = createClient({ url: process.env.REDIS_URL, socket: { reconnectStrategy: 50 } });
await redis.on("error", (error) => console.error(error.message)).connect();

export async function createOrder(key, order) {
  const fingerprint = createHash("sha256").update(JSON.stringify(order)).digest("hex");

  // The record ties the key to its first body, and later holds the reply.
  await redis.set(`record:${key}`, JSON.stringify({ fingerprint }), { NX: true, EX: RECORD_SECONDS });
  const record = JSON.parse(await redis.get(`record:${key}`));
  if (record.fingerprint !== fingerprint) return OTHER_BODY;
  if (record.reply) return record.reply;

  // The claim lets one call run at a time. It expires, so that a crash cannot block the key for good.
  const isMine = await redis.set(`claim:${key}`, "taken", { NX: true, EX: CLAIM_SECONDS });
  if (!isMine) return IN_PROGRESS;

  try {
    await charge(order);
  } catch (error) {
    if (error instanceof NotCharged) await redis.del(`claim:${key}`);
    throw error;
  }

  const reply = { status: 201, body: { id: randomUUID(), ...order } };
  await redis.set(`record:${key}`, JSON.stringify({ fingerprint, reply }), { EX: RECORD_SECONDS });
  return reply;
}
