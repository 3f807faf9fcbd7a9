// GET, then SET NX on a lock, with no second GET. Each call has its own connection, as in a serverless function.
import { setTimeout as sleep } from "node:timers/promises";
import { chargeOnce, IN_PROGRESS, replayOf, serve } from "../service.js";
import { DAY, recordsIn } from "../stores/records.js";
import { connect } from "../stores/redis.js";

async function createOrder(redis, call) {
  const records = recordsIn(redis);
  const record = await records.find(call);
  if (record) return replayOf(record, call);
  const lock = `lock:${call.key}`;
  if (!(await redis.set(lock, "1", { NX: true, EX: DAY }))) return IN_PROGRESS;
  const reply = await records.save(call, await chargeOnce(call.order, () => redis.del(lock)));
  // Stands for more work under the lock, which keeps a plain race from finding the window.
  await sleep(150);
  await redis.del(lock);
  return reply;
}

serve(async (call) => {
  const redis = await connect(false);
  return createOrder(redis, call).finally(() => redis.isOpen && redis.destroy());
});
