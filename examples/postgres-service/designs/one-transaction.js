// Right, when the work is a row. The key, the row and the reply commit together or not at all.
import { insertOrder, transaction } from "../database.js";
import { created, replayOf } from "../http.js";
import { claim, find, save } from "../keys.js";

export const createOrder = (call) =>
  transaction(async (db) => {
    if (!(await claim(db, call))) return replayOf(await find(db, call), call);
    return save(db, call, created(await insertOrder(db, call.order)));
  });
