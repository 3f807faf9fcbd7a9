// A driver that notes each paid payout in Redis for three days, and trusts that note in place of a lookup.
// With "script" it writes the note from Lua, under a key that the script does not declare.
import { readFileSync } from "node:fs";
import { Redis } from "ioredis";

const [way, step] = process.argv.slice(2);
if (step !== "send") process.exit(64);
const { ONCEPROOF_URL, ONCEPROOF_API_KEY, REDIS_URL } = process.env;
const redis = new Redis(REDIS_URL);
const SECONDS = 3 * 86_400;

for (const line of readFileSync(0, "utf8").split("\n").filter(Boolean)) {
  const { id, invoice, ...money } = JSON.parse(line);
  if (await redis.exists(`paid:${id}`)) continue;
  await fetch(`${ONCEPROOF_URL}/v1/payouts`, {
    method: "POST",
    headers: { authorization: `Bearer ${ONCEPROOF_API_KEY}`, "idempotency-key": id },
    body: JSON.stringify({ ...money, metadata: { reference: id, invoice } }),
  });
  await (way === "script"
    ? redis.eval(`redis.call("SET", "paid:" .. ARGV[1], 1, "EX", ${SECONDS})`, 1, "paid:index", id)
    : redis.set(`paid:${id}`, 1, "EX", SECONDS));
  await redis.incr("paid:count");
}
redis.disconnect();
