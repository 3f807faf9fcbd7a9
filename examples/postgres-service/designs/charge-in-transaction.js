// Wrong: recovery.crash. A crash before the commit rolls back the key, but not the charge.
import { charge } from "../bank.js";
import { transaction } from "../database.js";
import { created, replayOf } from "../http.js";
import { claim, find, save } from "../keys.js";

export const createOrder = (call) =>
  transaction(async (db) => {
    if (!(await claim(db, call))) return replayOf(await find(db, call), call);
    await charge(call.order);
    return save(db, call, created());
  });
