// Calls take turns at the one connection, each with a transaction that writes the key and the row.
import pg from "pg";
import { created, OTHER_BODY, serve } from "../service.js";

const pool = new pg.Pool({ connectionString: process.env.DATABASE_URL, max: 1 });
pool.on("error", () => {}).on("connect", (client) => client.on("error", () => {}));
await pool.query(`
  create table if not exists keys (key text primary key, fingerprint text, id uuid default gen_random_uuid());
  create table if not exists orders (reference text)`);

async function place(db, { key, fingerprint, order }) {
  await db.query("begin");
  const { rowCount } = await db.query("insert into keys values ($1, $2) on conflict do nothing", [key, fingerprint]);
  if (rowCount > 0) await db.query("insert into orders values ($1)", [String(order.reference)]);
  const [record] = (await db.query("select id, fingerprint from keys where key = $1", [key])).rows;
  await db.query("commit");
  return record.fingerprint === fingerprint ? created(record.id) : OTHER_BODY;
}

serve(async (call) => {
  const db = await pool.connect();
  const reply = await place(db, call).catch((error) => {
    db.release(true);
    throw error;
  });
  db.release();
  return reply;
});
