create table if not exists idempotency_keys (
  key text primary key,
  fingerprint text not null,
  locked_at timestamptz not null default now(),
  reply json
);

create table if not exists orders (
  id uuid primary key default gen_random_uuid(),
  reference text,
  details json not null
);

create table if not exists outbox (
  id uuid primary key default gen_random_uuid(),
  payload json not null
);
