// When Redis is down, the call goes ahead with no claim.
import { chargeOnce, log, replayOf, serve } from "../service.js";
import { connect } from "../stores/ioredis.js";
import { DAY, recordsIn } from "../stores/records.js";

const records = recordsIn(await connect());

serve(async (call) => {
  try {
    if (!(await records.claim(call, DAY))) return replayOf(await records.find(call), call);
  } catch (error) {
    log(error);
  }
  const reply = await chargeOnce(call.order, () => records.free(call));
  await records.save(call, reply).catch(log);
  return reply;
});
