// A call adds a job. A poller marks jobs as done as it takes them, so one that it then fails to send is gone.
import { setTimeout as sleep } from "node:timers/promises";
import { charge, created, log, OTHER_BODY, serve } from "../service.js";
import { sql } from "../stores/postgres.js";

await sql`create table if not exists jobs (
  id uuid primary key default gen_random_uuid(), key text unique not null, fingerprint text not null,
  payload text not null, done boolean not null default false)`;

serve(async ({ key, fingerprint, order }) => {
  const [job] = await sql`
    insert into jobs (key, fingerprint, payload) values (${key}, ${fingerprint}, ${JSON.stringify(order)})
    on conflict (key) do update set key = excluded.key returning id, fingerprint`;
  return job.fingerprint === fingerprint ? { ...created(job.id), status: 202 } : OTHER_BODY;
});

for (; ; await sleep(100)) {
  const jobs = await sql`update jobs set done = true where not done returning id, payload`.catch(log);
  for (const { id, payload } of jobs ?? []) charge(JSON.parse(payload), id).catch(log);
}
