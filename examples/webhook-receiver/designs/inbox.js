// Correct. The event is stored and acknowledged. A worker credits it and marks it done in one transaction.
import { setTimeout as sleep } from "node:timers/promises";
import { insertCredit, pool, transaction } from "../database.js";

await pool.query("create table if not exists inbox (id text primary key, payment jsonb, done boolean default false)");

export const handle = ({ id, data }) =>
  pool.query("insert into inbox (id, payment) values ($1, $2) on conflict do nothing", [id, data.object]);

async function creditWaiting(db) {
  const { rows } = await db.query("update inbox set done = true where not done returning payment");
  for (const { payment } of rows) await insertCredit(db, payment);
}

async function work() {
  for (;;) {
    await transaction(creditWaiting).catch((error) => console.error(error.message));
    await sleep(50);
  }
}

work();
