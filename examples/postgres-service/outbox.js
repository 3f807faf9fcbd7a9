import { setTimeout as sleep } from "node:timers/promises";
import { pool, transaction } from "./database.js";
import { created, replayOf } from "./http.js";
import { claim, find, save } from "./keys.js";

/** Commits the key, the reply and a message in the outbox together. */
export const enqueue = (call) =>
  transaction(async (db) => {
    if (!(await claim(db, call))) return replayOf(await find(db, call), call);
    const { rows } = await db.query("insert into outbox (payload) values ($1) returning id", [call.order]);
    return save(db, call, created(rows[0].id));
  });

/** Sends each message at least once: it stays in the outbox until `send` has succeeded. */
export async function drain(send) {
  const sending = new Set();
  const log = (error) => console.error(error.message);

  async function deliver(message) {
    await send(message);
    await pool.query("delete from outbox where id = $1", [message.id]);
  }

  async function poll() {
    const { rows } = await pool.query("select id, payload from outbox where id <> all($1)", [[...sending]]);
    for (const message of rows) {
      sending.add(message.id);
      deliver(message)
        .catch(log)
        .finally(() => sending.delete(message.id));
    }
  }

  for (;;) {
    await poll().catch(log);
    await sleep(100);
  }
}
