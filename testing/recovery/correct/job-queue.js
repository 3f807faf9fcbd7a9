// A call adds a job. A poller leases jobs, and a heartbeat renews the leases of those that it is running.
// A job may run twice, so the bank gets its id as the key.
import { setTimeout as sleep } from "node:timers/promises";
import { charge, created, log, OTHER_BODY, serve } from "../service.js";
import { sql } from "../stores/postgres.js";

await sql`create table if not exists jobs (
  id uuid primary key default gen_random_uuid(), key text unique not null, fingerprint text not null,
  payload text not null, due_at timestamptz not null default now(), done boolean not null default false)`;

const LEASE = Number(process.env.LEASE_SECONDS ?? 1);
const PAUSE_MS = Number(process.env.PAUSE_MS ?? 0);
const running = new Set();

async function run({ id, payload }) {
  running.add(id);
  const done = await charge(JSON.parse(payload), id).then(
    () => true,
    () => false,
  );
  if (PAUSE_MS) await sleep(PAUSE_MS);
  running.delete(id);
  await sql`update jobs set done = done or ${done}, due_at = now() where id = ${id}`;
}

async function poll() {
  const jobs = await sql`
    update jobs set due_at = now() + make_interval(secs => ${LEASE}) where not done and due_at <= now() returning id, payload`;
  for (const job of jobs) if (!running.has(job.id)) run(job).catch(log);
}

const heartbeat = () => sql`
  update jobs set due_at = now() + make_interval(secs => ${LEASE}) where id::text = any(string_to_array(${[...running].join()}, ','))`;

async function every(milliseconds, task) {
  for (;;) {
    await task().catch(log);
    await sleep(milliseconds);
  }
}

every(100, poll);
every(300, heartbeat);

serve(async ({ key, fingerprint, order }) => {
  const [job] = await sql`
    insert into jobs (key, fingerprint, payload) values (${key}, ${fingerprint}, ${JSON.stringify(order)})
    on conflict (key) do update set key = excluded.key returning id, fingerprint`;
  return job.fingerprint === fingerprint ? { ...created(job.id), status: 202 } : OTHER_BODY;
});
