// The claim commits before the charge, and is freed only when the bank says that it made none.
import { chargeOnce, serve } from "../service.js";
import { claim, free, pool, replayOrUnknown, save } from "../stores/pg.js";

serve(async (call) => {
  if (!(await claim(pool, call))) return replayOrUnknown(pool, call);
  return save(pool, call, await chargeOnce(call.order, () => free(pool, call)));
});
