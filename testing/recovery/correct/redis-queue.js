// One script claims the key and queues the job. A worker waits on the list, and gives the bank the key.
import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { Redis } from "ioredis";
import { charge, created, log, OTHER_BODY, serve } from "../service.js";

const connect = () =>
  new Redis(process.env.REDIS_URL, { maxRetriesPerRequest: 0, retryStrategy: () => 20 }).on("error", () => {});
const [redis, worker] = [connect(), connect()];

const ENQUEUE = `
  if redis.call("SET", KEYS[1], ARGV[1], "NX", "EX", 86400) then redis.call("LPUSH", KEYS[2], ARGV[2]) end
  return redis.call("GET", KEYS[1])`;

async function work() {
  const job = (await worker.lindex("running", -1)) ?? (await worker.blmove("jobs", "running", "RIGHT", "LEFT", 0));
  const { id, order } = JSON.parse(job);
  await charge(order, id);
  await worker.lrem("running", 1, job);
}

(async () => {
  for (;;) await work().catch((error) => sleep(20, log(error)));
})();

serve(async ({ key, fingerprint, order }) => {
  const id = randomUUID();
  const stored = await redis.eval(
    ENQUEUE,
    2,
    `key:${key}`,
    "jobs",
    JSON.stringify({ id, fingerprint }),
    JSON.stringify({ id, order }),
  );
  const record = JSON.parse(stored);
  return record.fingerprint === fingerprint ? { ...created(record.id), status: 202 } : OTHER_BODY;
});
