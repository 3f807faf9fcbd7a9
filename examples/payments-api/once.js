// The key, the work and the reply are committed together, so a crash leaves all of them or none.
import pg from "pg";

export const pool = new pg.Pool({ connectionString: process.env.DATABASE_URL });
pool.on("error", () => {}).on("connect", (client) => client.on("error", () => {}));
await pool.query(`
  create table if not exists sessions (token text primary key, tenant text not null);
  create table if not exists keys (tenant text, key text, request jsonb not null, reply json, primary key (tenant, key));
  create table if not exists charges (id serial primary key, tenant text, amount int, reference text, refunded bool default false);
  create table if not exists refunds (id serial primary key, charge_id int not null, amount int);
  create table if not exists cards (id serial primary key, tenant text)`);

async function withKey(db, request, key, work) {
  if (key.length > 255) return { status: 400, body: { error: "The key is too long." } };
  const row = [request.tenant, key, JSON.stringify([request.method, request.path, request.body])];
  // If an open transaction has claimed the key, this waits for that to end.
  const claim = await db.query(
    "insert into keys (tenant, key, request) values ($1, $2, $3) on conflict do nothing",
    row,
  );
  if (claim.rowCount === 0) {
    const [known] = (await db.query("select reply from keys where tenant = $1 and key = $2 and request = $3", row))
      .rows;
    return known?.reply ?? { status: 422, body: { error: "This key belongs to another request." } };
  }
  const reply = await work(db, request);
  await db.query("update keys set reply = $3 where tenant = $1 and key = $2", [request.tenant, key, reply]);
  return reply;
}

export async function once(request, key, work) {
  const db = await pool.connect();
  try {
    await db.query("begin");
    const reply = await (key ? withKey(db, request, key, work) : work(db, request));
    await db.query(reply.status < 400 ? "commit" : "rollback");
    db.release();
    return reply;
  } catch (error) {
    db.release(true);
    throw error;
  }
}
