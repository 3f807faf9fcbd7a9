import { readFileSync } from "node:fs";
import pg from "pg";

export const pool = new pg.Pool({ connectionString: process.env.DATABASE_URL, max: 20 });
// A cut connection fails its query. With no listener it would end the process too.
pool.on("error", () => {}).on("connect", (client) => client.on("error", () => {}));
await pool.query(readFileSync(new URL("schema.sql", import.meta.url), "utf8"));

/** Lends one connection. An error closes it, which rolls back its transaction and frees its locks. */
export async function withConnection(work) {
  const client = await pool.connect();
  try {
    const result = await work(client);
    client.release();
    return result;
  } catch (error) {
    client.release(true);
    throw error;
  }
}

export const transaction = (work) =>
  withConnection(async (client) => {
    await client.query("begin");
    const result = await work(client);
    await client.query("commit");
    return result;
  });

export async function insertOrder(db, order) {
  const sql = "insert into orders (reference, details) values ($1, $2) returning id";
  return (await db.query(sql, [order.reference, order])).rows[0].id;
}
