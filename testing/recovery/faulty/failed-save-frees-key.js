// The bank's errors are told apart, but an error in saving the reply frees the key after the charge.
import { chargeOnce, serve } from "../service.js";
import { claim, free, pool, replayOrUnknown, save } from "../stores/pg.js";

serve(async (call) => {
  if (!(await claim(pool, call))) return replayOrUnknown(pool, call);
  try {
    return await save(pool, call, await chargeOnce(call.order));
  } catch (error) {
    await free(pool, call);
    throw error;
  }
});
