// A driver for client.workers: node client.js STRATEGY STEP. Each strategy returns a payout's key, or undefined to skip it.
import { hash, randomUUID } from "node:crypto";
import { appendFileSync, existsSync, linkSync, readFileSync, writeFileSync } from "node:fs";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";

const [strategy, step] = process.argv.slice(2);
if (step !== "send") process.exit(64);
const { ONCEPROOF_URL, ONCEPROOF_API_KEY, ONCEPROOF_STATE, REDIS_URL } = process.env;
const redis = REDIS_URL && new (await import("ioredis")).Redis(REDIS_URL);
const getPath = (id) => `${ONCEPROOF_STATE}/${id}.key`;

async function checkThenSet(id) {
  const storedKey = await redis.get(`key:${id}`);
  if (storedKey) return storedKey;
  const key = randomUUID();
  await redis.set(`key:${id}`, key);
  return key;
}

const strategies = {
  template: (id) => `payout-${id}`,
  hash(id) {
    appendFileSync(`${ONCEPROOF_STATE}/log`, `${id}\n`);
    return hash("sha256", id);
  },
  "file-check-then-write"(id) {
    if (existsSync(getPath(id))) return readFileSync(getPath(id), "utf8");
    const key = randomUUID();
    writeFileSync(getPath(id), key);
    return key;
  },
  "file-atomic"(id) {
    const key = randomUUID();
    writeFileSync(getPath(key), key);
    try {
      linkSync(getPath(key), getPath(id));
    } catch (error) {
      if (error.code !== "EEXIST") throw error;
    }
    return readFileSync(getPath(id), "utf8");
  },
  "redis-check-then-write": checkThenSet,
  async "redis-check-then-lock"(id) {
    if (await redis.exists(`lock:${id}`)) return undefined;
    await redis.set(`lock:${id}`, 1, "EX", 30);
    return checkThenSet(id);
  },
  async "redis-atomic"(id) {
    await redis.set(`key:${id}`, randomUUID(), "NX");
    return redis.get(`key:${id}`);
  },
  async "redis-lock"(id) {
    while (!(await redis.set(`lock:${id}`, 1, "EX", 30, "NX"))) await sleep(10);
    return checkThenSet(id).finally(() => redis.del(`lock:${id}`));
  },
};

for (const line of (await text(process.stdin)).split("\n").filter(Boolean)) {
  const { id, invoice, ...transfer } = JSON.parse(line);
  const key = await strategies[strategy](id);
  if (key === undefined) continue;
  const response = await fetch(`${ONCEPROOF_URL}/v1/payouts`, {
    method: "POST",
    headers: { authorization: `Bearer ${ONCEPROOF_API_KEY}`, "idempotency-key": key },
    body: JSON.stringify({ ...transfer, metadata: { reference: id, invoice } }),
  });
  await response.text();
}
redis?.disconnect();
