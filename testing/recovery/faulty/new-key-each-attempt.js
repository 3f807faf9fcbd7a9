// The bank gets a key, but a new one on each attempt, so it cannot tell a retry from a new charge.
import { randomUUID } from "node:crypto";
import { charge, created, serve } from "../service.js";
import { claim, free, pool, replayOrUnknown, save } from "../stores/pg.js";

serve(async (call) => {
  if (!(await claim(pool, call))) return replayOrUnknown(pool, call);
  try {
    await charge(call.order, randomUUID());
  } catch (error) {
    await free(pool, call);
    throw error;
  }
  return save(pool, call, created());
});
