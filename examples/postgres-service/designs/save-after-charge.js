// Wrong: recovery.crash. The lock stops races, but it dies with the process, and nothing is stored before the charge.
import { charge } from "../bank.js";
import { withConnection } from "../database.js";
import { created, replayOf } from "../http.js";
import { find, save } from "../keys.js";

export const createOrder = (call) =>
  withConnection(async (db) => {
    await db.query("select pg_advisory_lock(hashtextextended($1, 0))", [call.key]);
    let record = await find(db, call);
    if (!record) {
      await charge(call.order);
      record = { fingerprint: call.fingerprint, reply: await save(db, call, created()) };
    }
    await db.query("select pg_advisory_unlock_all()");
    return replayOf(record, call);
  });
