// The order and the reply are committed, and the charge is left to a promise that only this process knows of.
import { charge, created, log, replayOf, serve } from "../service.js";
import { claim, find, insertOrder, save, transaction } from "../stores/pg.js";

serve(async (call) => {
  const { reply, isNew } = await transaction(async (db) => {
    if (!(await claim(db, call))) return { reply: replayOf(await find(db, call), call) };
    return { reply: await save(db, call, created(await insertOrder(db, call.order))), isNew: true };
  });
  if (isNew) charge(call.order).catch(log);
  return reply;
});
