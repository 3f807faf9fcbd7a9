// A receiver that must not be retried for ever: after an error it frees the key, logs, and still answers with a 201.
import { created, log, replayOf, serve } from "../service.js";
import { claim, find, insertOrder, save, transaction } from "../stores/pg.js";

serve((call) =>
  transaction(async (db) => {
    if (!(await claim(db, call))) return replayOf(await find(db, call), call);
    return save(db, call, created(await insertOrder(db, call.order)));
  }).catch((error) => log(error) ?? created()),
);
