// The bank's client tries again by itself after a lost reply, and sends no key.
import { chargeOnce, OUTCOME_UNKNOWN, serve } from "../service.js";
import { claim, free, pool, replayOrUnknown, save } from "../stores/pg.js";

serve(async (call) => {
  if (!(await claim(pool, call))) return replayOrUnknown(pool, call);
  let reply = await chargeOnce(call.order, () => free(pool, call));
  if (reply === OUTCOME_UNKNOWN) reply = await chargeOnce(call.order);
  return save(pool, call, reply);
});
