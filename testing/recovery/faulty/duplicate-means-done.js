// A key that is already there is answered with a success, even if its first call died before the charge.
import { chargeOnce, created, inTurn, replayOf, serve } from "../service.js";
import { DAY, recordsIn } from "../stores/records.js";
import { connect } from "../stores/redis.js";

const records = recordsIn(await connect());

serve(
  inTurn(async (call) => {
    const reply = created(call.key);
    if (!(await records.claim(call, DAY))) return replayOf({ ...(await records.find(call)), reply }, call);
    await chargeOnce(call.order, () => records.free(call));
    return reply;
  }),
);
