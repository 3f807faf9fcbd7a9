// The statements on the table of keys. `db` is the pool, or one connection.
const LEASE_IS_OVER = "idempotency_keys.locked_at < now() - interval '5 minutes'";

export async function find(db, { key }) {
  const sql = `select fingerprint, reply, ${LEASE_IS_OVER} as abandoned from idempotency_keys where key = $1`;
  return (await db.query(sql, [key])).rows[0];
}

/** True if the key is new. If an open transaction has claimed it, this waits for that to end. */
export async function claim(db, { key, fingerprint }) {
  const sql = "insert into idempotency_keys (key, fingerprint) values ($1, $2) on conflict do nothing";
  return (await db.query(sql, [key, fingerprint])).rowCount === 1;
}

/** True if the key is new, or if an attempt with the same body left it unfinished and its lease is over. */
export async function lease(db, { key, fingerprint }) {
  const sql = `insert into idempotency_keys (key, fingerprint) values ($1, $2)
    on conflict (key) do update set locked_at = now()
    where idempotency_keys.reply is null and idempotency_keys.fingerprint = $2 and ${LEASE_IS_OVER}`;
  return (await db.query(sql, [key, fingerprint])).rowCount === 1;
}

export const endLease = (db, { key }) =>
  db.query("update idempotency_keys set locked_at = '-infinity' where key = $1", [key]);

export const free = (db, { key }) => db.query("delete from idempotency_keys where key = $1", [key]);

/** Stores a reply unless the key has one, and returns the one that is stored. */
export async function save(db, { key, fingerprint }, reply) {
  const sql = `insert into idempotency_keys (key, fingerprint, reply) values ($1, $2, $3)
    on conflict (key) do update set reply = coalesce(idempotency_keys.reply, $3) returning reply`;
  return (await db.query(sql, [key, fingerprint, reply])).rows[0].reply;
}
