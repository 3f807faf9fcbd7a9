// It reads, then locks, and does not read again. A whole repeat can fit between the two.
import { setTimeout as sleep } from "node:timers/promises";
import { chargeOnce, IN_PROGRESS, replayOf, serve } from "../service.js";
import { find, pool, save, withConnection } from "../stores/pg.js";

serve(async (call) => {
  const record = await find(pool, call);
  if (record) return replayOf(record, call);
  return withConnection(async (db) => {
    const { rows } = await db.query("select pg_try_advisory_lock(hashtextextended($1, 0)) as locked", [call.key]);
    if (!rows[0].locked) return IN_PROGRESS;
    const reply = await save(db, call, await chargeOnce(call.order));
    // Stands for more work under the lock, which keeps a plain race from finding the window.
    await sleep(150);
    await db.query("select pg_advisory_unlock_all()");
    return reply;
  });
});
