// A retry takes over a claim whose lease is over, and the bank gets no key.
import { chargeOnce, replayOf, serve } from "../service.js";
import { find, free, lease, pool, save } from "../stores/pg.js";

serve(async (call) => {
  if (!(await lease(pool, call))) return replayOf(await find(pool, call), call);
  return save(pool, call, await chargeOnce(call.order, () => free(pool, call)));
});
