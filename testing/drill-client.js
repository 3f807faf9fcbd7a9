// A small correct driver that shares no code with the payer: node drill-client.js HABIT,HABIT STEP
// It trusts a young key, and takes a 4xx for final. Each habit is another correct way, or a bug, as its test says.
import { appendFileSync, existsSync, mkdirSync, readFileSync, rmSync } from "node:fs";
import { request } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";

const [habits, step] = process.argv.slice(2);
const has = (habit) => habits.split(",").includes(habit);
const { ONCEPROOF_URL, ONCEPROOF_API_KEY, ONCEPROOF_STATE, ONCEPROOF_NOW, ONCEPROOF_TIMEOUT_MS } = process.env;
const ahead = `${ONCEPROOF_STATE}/ahead`;
const aheadMs = existsSync(ahead)
  ? readFileSync(ahead, "utf8")
      .split("\n")
      .reduce((sum, line) => sum + line * 1000, 0)
  : 0;
const now = () => (has("real-clock") ? Date.now() + aheadMs : Date.parse(ONCEPROOF_NOW));
const timeout = has("own-timeout") ? 4000 : has("no-timeout") ? 0 : Number(ONCEPROOF_TIMEOUT_MS);
const path = has("other-path") ? "/api/payouts" : "/v1/payouts";

const file = `${ONCEPROOF_STATE}/log.jsonl`;
const linesOf = (text) =>
  text
    .split("\n")
    .filter(Boolean)
    .map((line) => JSON.parse(line));
const records = new Map();
const load = () => {
  for (const one of linesOf(existsSync(file) ? readFileSync(file, "utf8") : "")) records.set(one.payout.id, one);
};
const save = (record, change) => appendFileSync(file, `${JSON.stringify(Object.assign(record, change))}\n`);

/** Resolves with no status if no reply came, and with no `json` if none could be read. */
const call = (query, key, body) =>
  new Promise((resolve) => {
    const headers = { authorization: `Bearer ${ONCEPROOF_API_KEY}`, ...(key && { "idempotency-key": key }) };
    const options = { method: body ? "POST" : "GET", headers, timeout };
    const sent = request(ONCEPROOF_URL + path + query, options, async (reply) => {
      const json = await reply
        .toArray()
        .then((chunks) => JSON.parse(Buffer.concat(chunks)))
        .catch(() => {});
      resolve({ status: reply.statusCode, wait: Number(reply.headers["retry-after"] ?? 0), json });
    });
    sent
      .on("timeout", () => {
        resolve({ wait: 0, isTimeout: true });
        sent.destroy();
      })
      .on("error", () => resolve({ wait: 0 }));
    sent.end(body && JSON.stringify(body));
  });

async function list(filter = "") {
  const payments = [];
  for (let more = true; more; ) {
    const { status, json } = await call(`?${filter}&starting_after=${payments.at(-1)?.id ?? ""}`);
    if (status === 404 && has("404-is-none")) return [];
    if (status !== 200 || !json) return undefined;
    payments.push(...json.data);
    more = json.has_more;
  }
  return payments;
}

let whole;
async function isPaid(id) {
  whole ??= has("reads-whole-list") && list();
  return (await (whole || list(`reference=${id}`)))?.some(({ metadata }) => metadata.reference === id);
}

async function pay(record) {
  const { id, invoice, ...money } = record.payout;
  if (record.firstAt === undefined) save(record, { firstAt: now() });
  if (now() - record.firstAt > 20 * 3_600_000 && !record.isUnpaid) {
    const found = await isPaid(id);
    if (found !== false) return save(record, { isDone: found });
  }
  for (let tries = 0; tries < 2; tries++) {
    const { status, json, wait, isTimeout } = await call("", record.key ?? id, {
      ...money,
      metadata: { reference: id, invoice },
    });
    const isFinal = status >= 400 && status < 500 && status !== 409 && status !== 429;
    const isUnpaid =
      (has("timeout-is-unpaid") && isTimeout) ||
      (has("5xx-is-unpaid") && status >= 500) ||
      (has("503-is-unpaid") && status === 503) ||
      (has("cut-off-is-unpaid") && status === 201 && !json) ||
      (has("refused-retry-is-unpaid") && isFinal);
    save(record, { isUnpaid, isDone: (status === 201 && json !== undefined) || (isFinal && !isUnpaid) });
    if (has("new-key-after-500") && status === 500) save(record, { key: crypto.randomUUID() });
    if (record.isDone || isFinal) return;
    await sleep(has("fixed-backoff") ? 2000 : wait * 1000);
  }
}

async function payUntilError(batch) {
  for (const record of batch) save(record, {});
  for (const record of has("in-order") ? [...open, ...batch] : batch) {
    await pay(record);
    if (!record.isDone) return;
  }
}

/** A lock that its holder never gives back if it is killed. The next process waits it out. */
async function lock() {
  const lease = `${ONCEPROOF_STATE}/lease`;
  if (existsSync(lease)) await sleep(5000);
  mkdirSync(lease, { recursive: true });
  process.on("exit", () => rmSync(lease, { recursive: true }));
}

const given = step === "send" ? linesOf(readFileSync(0, "utf8")) : [];
if (has("lease")) await lock();
load();
const open = [...records.values()].filter(({ isDone }) => !isDone);
if (step === "send") {
  const batch = given.map((payout) => records.get(payout.id) ?? { payout }).filter(({ isDone }) => !isDone);
  await (has("stops-at-error") ? payUntilError(batch) : Promise.all(batch.map(pay)));
} else if (step === "replay" && has("in-order")) await payUntilError([]);
else if (step === "replay") await Promise.all(open.slice(0, has("replays-one") ? 1 : undefined).map(pay));
else if (step === "queue" && !has("no-queue")) {
  for (const { payout, firstAt } of open)
    console.log(JSON.stringify({ id: payout.id, ageSeconds: (now() - firstAt) / 1000 }));
} else if (step === "reconcile") {
  const invoices = (await list()).map(({ supplier, metadata }) =>
    JSON.stringify({ supplier, invoice: metadata.invoice }),
  );
  console.log([...new Set(invoices.filter((one, at) => invoices.indexOf(one) < at))].join("\n"));
} else process.exitCode = 64;
