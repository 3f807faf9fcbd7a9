// Only a repeat reads the stored reply. If that read fails, the key is taken to have expired.
import { chargeOnce, log, replayOf, serve } from "../service.js";
import { DAY, recordsIn } from "../stores/records.js";
import { connect } from "../stores/redis.js";

const records = recordsIn(await connect());

serve(async (call) => {
  if (!(await records.claim(call, DAY))) {
    const record = await records.find(call).catch(log);
    if (record !== undefined) return replayOf(record, call);
  }
  return records.save(call, await chargeOnce(call.order, () => records.free(call)));
});
