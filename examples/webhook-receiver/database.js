import pg from "pg";

export const pool = new pg.Pool({ connectionString: process.env.DATABASE_URL, max: 20 });
// A cut connection fails its query. With no listener it would end the process too.
pool.on("error", () => {}).on("connect", (client) => client.on("error", () => {}));
await pool.query(`
  create table if not exists events (id varchar(32) primary key);
  create table if not exists credits (id serial primary key, reference text not null, amount integer not null)`);

/** An error closes the connection, which rolls the transaction back. */
export async function transaction(work) {
  const client = await pool.connect();
  try {
    await client.query("begin");
    await work(client);
    await client.query("commit");
    client.release();
  } catch (error) {
    client.release(true);
    throw error;
  }
}

/** Records an event's id, and says whether it is new. */
export async function mark(db, { id }) {
  return (await db.query("insert into events values ($1) on conflict do nothing", [id])).rowCount === 1;
}

export const insertCredit = (db, { amount, metadata }) =>
  db.query("insert into credits (reference, amount) values ($1, $2)", [metadata.reference, amount]);
