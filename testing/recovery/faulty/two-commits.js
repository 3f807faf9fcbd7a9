// The order and its key are two commits. A crash between them leaves an order that no retry finds.
import { created, inTurn, OTHER_BODY, serve } from "../service.js";
import { referenceOf, sql } from "../stores/postgres.js";

await sql`create table if not exists order_keys (key text primary key, fingerprint text not null, id uuid not null)`;

serve(
  inTurn(async ({ key, fingerprint, order }) => {
    const [seen] = await sql`select id, fingerprint from order_keys where key = ${key}`;
    if (seen) return seen.fingerprint === fingerprint ? created(seen.id) : OTHER_BODY;
    const [{ id }] = await sql`insert into orders (reference) values (${referenceOf(order)}) returning id`;
    await sql`insert into order_keys (key, fingerprint, id) values (${key}, ${fingerprint}, ${id})`;
    return created(id);
  }),
);
