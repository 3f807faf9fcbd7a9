// Unfinished claims are deleted at each start, as if none of them had got as far as the bank.
import { chargeOnce, serve } from "../service.js";
import { claim, free, pool, replayOrUnknown, save } from "../stores/pg.js";

await pool.query("delete from idempotency_keys where reply is null");

serve(async (call) => {
  if (!(await claim(pool, call))) return replayOrUnknown(pool, call);
  return save(pool, call, await chargeOnce(call.order, () => free(pool, call)));
});
