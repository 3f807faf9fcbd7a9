// The claim of a call that died expires, and leaves no trace of its charge.
import { chargeOnce, replayOf, serve } from "../service.js";
import { LEASE, recordsIn } from "../stores/records.js";
import { connect } from "../stores/redis.js";

const records = recordsIn(await connect());

serve(async (call) => {
  if (!(await records.claim(call, LEASE))) return replayOf(await records.find(call), call);
  return records.save(call, await chargeOnce(call.order, () => records.free(call)));
});
