// The lock of a call that died expires, but its record still says "in progress", and nothing ever ends that.
import { chargeOnce, replayOf, serve } from "../service.js";
import { connect } from "../stores/ioredis.js";
import { DAY, LEASE, recordsIn } from "../stores/records.js";

const redis = await connect();
const records = recordsIn(redis);

serve(async (call) => {
  const lock = `lock:${call.key}`;
  if (!(await redis.set(lock, "1", "EX", LEASE, "NX"))) return replayOf(await records.find(call), call);
  try {
    if (!(await records.claim(call, DAY))) return replayOf(await records.find(call), call);
    return await records.save(call, await chargeOnce(call.order, () => records.free(call)));
  } finally {
    await redis.del(lock);
  }
});
