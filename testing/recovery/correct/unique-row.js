// The order's own row holds the key, under a unique index. One statement is the claim, the work and the reply.
import { created, OTHER_BODY, serve } from "../service.js";
import { referenceOf, sql } from "../stores/postgres.js";

serve(async ({ key, fingerprint, order }) => {
  const [row] = await sql`
    insert into orders (reference, key, fingerprint) values (${referenceOf(order)}, ${key}, ${fingerprint})
    on conflict (key) do update set key = excluded.key returning id, fingerprint`;
  return row.fingerprint === fingerprint ? created(row.id) : OTHER_BODY;
});
