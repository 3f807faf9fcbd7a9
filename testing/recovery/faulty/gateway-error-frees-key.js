// A cut connection counts as unknown, but any status counts as a refusal. A 502 or a 504 can follow a charge.
import { charge, created, OUTCOME_UNKNOWN, serve } from "../service.js";
import { claim, free, pool, replayOrUnknown, save } from "../stores/pg.js";

const isNetworkError = (error) => error instanceof TypeError;

serve(async (call) => {
  if (!(await claim(pool, call))) return replayOrUnknown(pool, call);
  try {
    await charge(call.order);
  } catch (error) {
    if (isNetworkError(error)) return save(pool, call, OUTCOME_UNKNOWN);
    await free(pool, call);
    throw error;
  }
  return save(pool, call, created());
});
