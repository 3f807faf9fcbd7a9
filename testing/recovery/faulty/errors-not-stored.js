// Every 5xx frees the key, the one that says "outcome unknown" too.
import { chargeOnce, replayOf, serve } from "../service.js";
import { connect } from "../stores/ioredis.js";
import { DAY, recordsIn } from "../stores/records.js";

const records = recordsIn(await connect());

serve(async (call) => {
  if (!(await records.claim(call, DAY))) return replayOf(await records.find(call), call);
  const reply = await chargeOnce(call.order, () => records.free(call));
  await (reply.status < 500 ? records.save(call, reply) : records.free(call));
  return reply;
});
