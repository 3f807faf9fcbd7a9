// An insert whose connection was cut is run again, though it may have committed.
import { setTimeout as sleep } from "node:timers/promises";
import { created, serve } from "../service.js";
import { claim, insertOrder, pool, replayOrUnknown, save } from "../stores/pg.js";

serve(async (call) => {
  if (!(await claim(pool, call))) return replayOrUnknown(pool, call);
  const insert = () => insertOrder(pool, call.order);
  return save(pool, call, created(await insert().catch(() => sleep(50).then(insert))));
});
