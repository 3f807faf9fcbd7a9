import postgres from "postgres";

export const sql = postgres(process.env.DATABASE_URL, { max: 20, backoff: () => 0.05, onnotice: () => {} });

await sql`create table if not exists orders (
  id uuid primary key default gen_random_uuid(), reference text, key text unique, fingerprint text)`;

export const referenceOf = (order) => String(order.reference ?? "");
