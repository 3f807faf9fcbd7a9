// Every key is a field of one hash, which expires as a whole. A key is never taken over.
import { Redis } from "ioredis";
import { chargeOnce, inTurn, OTHER_BODY, OUTCOME_UNKNOWN, serve } from "../service.js";

const redis = new Redis(process.env.REDIS_URL, { maxRetriesPerRequest: 0, retryStrategy: () => 20 }).on(
  "error",
  () => {},
);

async function place({ key, fingerprint, order }) {
  if (!(await redis.hsetnx("keys", key, JSON.stringify({ fingerprint })))) {
    const record = JSON.parse(await redis.hget("keys", key));
    return record.fingerprint === fingerprint ? (record.reply ?? OUTCOME_UNKNOWN) : OTHER_BODY;
  }
  await redis.expire("keys", 86_400);
  const reply = await chargeOnce(order, () => redis.hdel("keys", key));
  await redis.hset("keys", key, JSON.stringify({ fingerprint, reply }));
  return reply;
}

serve(inTurn(place));
