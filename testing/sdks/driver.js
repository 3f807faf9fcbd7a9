// An SDK with retries, and its driver. Each word on the command line picks a wire format or plants a bug.
import { createHash, randomUUID } from "node:crypto";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { gzipSync } from "node:zlib";
import ky from "ky";

const has = (word) => process.argv.includes(word);
const timeout = has("own-timeout") ? 5000 : !has("no-timeout") && +process.env.ONCEPROOF_TIMEOUT_MS;
const api = ky.create({ prefixUrl: process.env.ONCEPROOF_URL, timeout, retry: 0 });
let count = 0;

function newKey(marker) {
  if (has("counter")) return `key-${++count}`;
  if (has("from-marker")) return createHash("sha256").update(marker).digest("hex");
  return has("marker-and-counter") ? `${marker}-${++count}` : randomUUID();
}

function written(fields, key) {
  const all = { ...fields, idempotency_key: key };
  if (has("gzip")) return { body: gzipSync(JSON.stringify(all)), headers: { "content-encoding": "gzip" } };
  if (has("form")) return { body: new URLSearchParams(all) };
  if (has("query")) return { json: fields, searchParams: { idempotencyKey: key } };
  if (!has("multipart"))
    return { json: fields, headers: { [has("request-id") ? "request-id" : "idempotency-key"]: key } };
  const body = new FormData();
  for (const [name, value] of Object.entries(all)) body.append(name, value);
  return { body };
}

async function create(marker, given) {
  let key = (has("ignores-caller") ? undefined : given) ?? newKey(marker);
  for (let attempt = 1; attempt <= 4; attempt++) {
    if (has("third-attempt") && attempt === 3) key = randomUUID();
    const options = written({ note: marker, ...(has("stamped") && { attempt }) }, key);
    try {
      const signal = has("body-timeout") ? AbortSignal.timeout(3000) : undefined;
      return await api.post("orders", { ...options, signal }).json();
    } catch ({ name, response }) {
      if (has("crashes")) process.exit(1);
      if (has("after-timeout") && name === "TimeoutError") key = randomUUID();
      if (has("after-500") && response?.status === 500) key = randomUUID();
      if (has("background-retry")) return void setTimeout(() => create(marker), 3000);
      if (has("after-429") && response?.status === 429) key = randomUUID();
      if (has("fixed-backoff")) await sleep(3000);
      else if (!has("hasty")) await sleep(1000 * (response?.headers.get("retry-after") ?? 0));
    }
  }
}

if (has("token") && !(await api.post("oauth/token").json()).access_token) process.exit(1);
for (const line of (await text(process.stdin)).trim().split("\n")) {
  const { marker, key } = JSON.parse(line);
  await create(marker, key);
}
if (has("never-exits")) await sleep(60_000);
