import { fileURLToPath } from "node:url";

type Store = "postgres" | "redis";

/** Each service needs an empty database of its own. */
export interface Service {
  name: string;
  about: string;
  needs: Store[];
  config(urls: Partial<Record<Store, string>>): object;
}

export interface FaultyService extends Service {
  /** The rule that it must fail. Its fault may break other recovery rules too. */
  rule: string;
}

/** The stores that a service needs, and the config keys that it adds. With no `effects`, it gets a sink. */
interface Setup {
  needs: Store[];
  start?: string;
  effects?: object;
  clock?: object | string;
}

const VARIABLES = { postgres: "DATABASE_URL", redis: "REDIS_URL" };
const ageing = (table: string, column: string, unfinished: string) => ({
  sql: `update ${table} set ${column} = ${column} - make_interval(secs => $1) where ${unfinished}`,
});

const POSTGRES: Setup = { needs: ["postgres"] };
const LEASED: Setup = { ...POSTGRES, clock: ageing("idempotency_keys", "locked_at", "reply is null") };
const REDIS: Setup = { needs: ["redis"], clock: "redis" };
const BOTH: Setup = { ...LEASED, needs: ["postgres", "redis"] };
const ROWS: Setup = { ...POSTGRES, effects: { sql: "select count(*) from orders where reference = $1" } };

const pathOf = (file: string) => `"${fileURLToPath(new URL(file, import.meta.url))}"`;
const node = (file: string) => `"${process.execPath}" ${pathOf(file)}`;
const example = (design: string, setup: Setup): Setup => ({
  ...setup,
  start: `DESIGN=${design} ${node("../../examples/postgres-service/server.js")}`,
});

function service(folder: string, name: string, about: string, { needs, ...settings }: Setup): Service {
  const config: Service["config"] = (urls) => ({
    contract: "generic",
    start: node(`${folder}/${name}.js`),
    restart: true,
    apps: [{ key: "tenant-a-token" }, { key: "tenant-b-token" }],
    request: {
      path: "/orders",
      body: { reference: "{{marker}}", amount: 100, items: ["a", "b"], meta: { x: 1, y: 2 } },
    },
    dependencies: Object.fromEntries(needs.map((store) => [VARIABLES[store], urls[store]])),
    ...(settings.effects ? {} : { sink: "auto" }),
    ...settings,
  });
  return { name, about, needs, config };
}

type Entry = [name: string, about: string, setup: Setup];

const FAULTY: Record<string, Entry[]> = {
  "recovery.unknown": [
    ["free-on-error", "frees the key after any error", example("free-on-error", POSTGRES)],
    ["new-key-each-attempt", "gives the bank a new key on each attempt", LEASED],
    ["errors-not-stored", "frees the key after every 5xx", REDIS],
    ["gateway-error-frees-key", "takes a 502 or a 504 for a refusal", LEASED],
  ],
  "recovery.crash": [
    ["charge-in-transaction", "charges inside the key's transaction", example("charge-in-transaction", POSTGRES)],
    ["save-after-charge", "stores nothing until after the charge", example("save-after-charge", POSTGRES)],
    ["lease-without-key", "takes over a lease, and forwards no key", LEASED],
    ["claim-expires", "lets the claim of a dead call expire", REDIS],
    ["claims-cleared-at-boot", "deletes unfinished claims when it starts", LEASED],
    ["two-commits", "commits the row and the key apart", ROWS],
  ],
  "recovery.outage": [
    ["fails-open", "goes ahead with no claim when Redis is down", REDIS],
    ["failed-read-is-a-miss", "charges again when a repeat cannot read the reply", REDIS],
    ["failed-save-frees-key", "frees the key when saving the reply fails", LEASED],
    ["failed-event-frees-key", "frees the key when a second store fails after the charge", BOTH],
  ],
  "flight.overtaken": [
    ["read-then-lock", "reads, then takes an advisory lock, with no second read", POSTGRES],
    ["get-then-lock", "reads, then takes a Redis lock, with no second read", REDIS],
  ],
  "recovery.lost": [
    ["marked-before-work", "stores the success before the charge", POSTGRES],
    ["failed-write-logged", "logs a failed insert, and answers 201", { ...ROWS, needs: BOTH.needs, clock: "redis" }],
    ["error-answered-ok", "rolls back after an error, and answers 201", ROWS],
    ["charge-in-background", "commits the reply, then charges from memory", POSTGRES],
    ["job-taken-first", "marks a job done as its poller takes it", POSTGRES],
    ["duplicate-means-done", "takes any key that it has seen for a success", REDIS],
  ],
  "recovery.redelivery": [
    ["outbox-without-key", "drains an outbox, and forwards no key", example("outbox-without-key", POSTGRES)],
    ["http-retry-without-key", "retries the bank by itself, with no key", LEASED],
    ["insert-retried", "runs an insert again after a cut connection", { ...ROWS, ...LEASED }],
  ],
  "recovery.resumes": [
    ["claim-never-ends", "has no lease on its claims", LEASED],
    ["record-outlives-lock", "stays in progress after its lock has expired", REDIS],
  ],
};

const CORRECT: Entry[] = [
  ["one-transaction", "commits the key, the row and the reply together", example("one-transaction", ROWS)],
  ["forwarded-key", "takes over leases, and gives the bank the same key", example("forwarded-key", LEASED)],
  ["outbox-with-key", "drains an outbox, with each message's id as the key", example("outbox-with-key", POSTGRES)],
  ["at-most-once", "never takes over a claim, and ends it as unknown", LEASED],
  [
    "job-queue",
    "leases jobs, with a poller and a heartbeat",
    { ...POSTGRES, clock: ageing("jobs", "due_at", "not done") },
  ],
  ["optional-cache", "goes on without its cache", BOTH],
  ["one-connection", "shares one connection between all calls", POSTGRES],
  ["redis-lease", "has a lease in Redis, and a final unknown outcome", REDIS],
  ["one-connection-rows", "writes only rows, in turns at one connection", ROWS],
  ["one-hash", "keeps all its keys in one Redis hash", { needs: ["redis"] }],
  ["redis-queue", "queues in Redis for a worker that blocks on the list", REDIS],
  ["unique-row", "keeps the key in the row that is its only effect", ROWS],
  [
    "python-row-lock",
    "locks a committed intent with psycopg2, and forwards its id",
    { ...POSTGRES, start: `/usr/bin/python3 ${pathOf("correct/row_lock.py")}` },
  ],
];

export const faultyServices: FaultyService[] = Object.entries(FAULTY).flatMap(([rule, entries]) =>
  entries.map((entry) => ({ ...service("faulty", ...entry), rule })),
);

export const correctServices: Service[] = CORRECT.map((entry) => service("correct", ...entry));

/** A service's config, with the empty stores that it needs. */
export const configOf = async ({ needs, config }, newDatabase, startRedis) =>
  config({
    postgres: needs.includes("postgres") && (await newDatabase()),
    redis: needs.includes("redis") && (await startRedis()).store,
  });
