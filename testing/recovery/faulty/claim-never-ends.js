// It never charges twice, but the key of a call that died is "in progress" for good.
import { chargeOnce, replayOf, serve } from "../service.js";
import { claim, find, free, pool, save } from "../stores/pg.js";

serve(async (call) => {
  if (!(await claim(pool, call))) return replayOf(await find(pool, call), call);
  return save(pool, call, await chargeOnce(call.order, () => free(pool, call)));
});
