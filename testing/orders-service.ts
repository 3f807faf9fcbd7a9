import { createHash, randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import express from "express";

export const md5 = (value) => createHash("md5").update(JSON.stringify(value)).digest("hex");
export const TENANTS = [{ key: "tenant-a" }, { key: "tenant-b" }];

const UNKNOWN = { status: 502, body: { error: "The outcome is unknown." } };

/** Options for a service that takes large orders, and has each in its reply this many times. */
export const echoing = (times = 1) => ({
  bodyLimit: "1mb",
  created: (order) => ({ status: 201, body: { id: randomUUID(), orders: Array(times).fill(order) } }),
});

/** Middleware that deals with a key of over 255 characters in its own way. */
export const onLongKey = (act) => (request, response, next) =>
  request.get("idempotency-key")?.length > 255 ? act(request, response, next) : next();

/** Middleware that looks for a key's row, and then inserts it. `violated` answers a call that the unique index stops. */
export function selectThenInsert(violated) {
  const rows = new Set();
  return async (request, response, next) => {
    const name = `${request.get("authorization")} ${request.get("idempotency-key") || randomUUID()}`;
    if (rows.has(name)) return next();
    await sleep(5);
    if (rows.has(name)) return violated(response, next);
    rows.add(name);
    next();
  };
}

export async function post(url, content, headers = {}) {
  const reply = await fetch(url, {
    method: "POST",
    headers,
    body: typeof content === "string" ? content : JSON.stringify(content),
  });
  await reply.arrayBuffer();
  if (!reply.ok) throw Object.assign(new Error(`The downstream answered ${reply.status}`), { status: reply.status });
}

/** Gathers contents for 300 ms, and gives them to `flush` together. */
export function batcher(flush) {
  const open = [];
  return (content) => {
    if (open.length === 0) open.push({ contents: [], sent: sleep(300).then(() => flush(open.pop().contents)) });
    open[0].contents.push(content);
    return open[0].sent;
  };
}

/**
 * An Express orders API that shares no code with the reference server. Each option is one choice that real teams make,
 * and with none it is correct.
 */
export function ordersService(sinkUrl, options = {}) {
  const {
    before = [],
    send = (order) => sinkUrl && post(sinkUrl, order),
    created = () => ({ status: 201, body: { id: randomUUID() } }),
    replayed = (reply) => reply,
    inProgress = { status: 409, body: { error: "A request with this key is in progress." } },
    otherBody = { status: 422, body: { error: "This key has another body." } },
    nameOf = (request, key) => key && `${request.get("authorization")} ${request.originalUrl} ${key}`,
    /** Saves the reply. By default that is before it is sent. */
    saving = (save) => save(),
    records = new Map(),
    leaseMs = Number.POSITIVE_INFINITY,
    isLive = () => true,
    isSameBody = isDeepStrictEqual,
    bodyLimit = "100kb",
    /** Whether an error of the downstream frees the key. Only a 429 says that nothing went out. */
    isNotSent = (error) => error.status === 429,
    notSent = () => ({ status: 502, body: { error: "The order could not be placed." } }),
  } = options;
  const answer = (response, { status, headers = {}, body }) => response.status(status).set(headers).send(body);

  const app = express().disable("etag");
  for (const middleware of before) app.use(middleware);
  return app
    .use((request, response, next) =>
      /^Bearer tenant-[ab]$/.test(request.get("authorization")) ? next() : response.sendStatus(401),
    )
    .post("*", express.json({ limit: bodyLimit }), async (request, response) => {
      if (!request.body.reference) return response.status(400).json({ error: "reference is required" });
      const name = nameOf(request, request.get("idempotency-key"));
      const known = records.get(name);
      if (known && isLive(known)) {
        if (otherBody && !isSameBody(known.body, request.body)) return answer(response, otherBody);
        if (known.reply) return answer(response, await replayed(known.reply, request));
        if (Date.now() - known.at < leaseMs) return answer(response, inProgress);
      }
      const record = { body: request.body, at: Date.now() };
      if (name) records.set(name, record);
      try {
        await send(request.body, name, request);
      } catch (error) {
        // The downstream is still working on an earlier attempt with the same forwarded key, which keeps its claim.
        if (error.status === 409 && known) return answer(response, inProgress, records.set(name, known));
        if (!isNotSent(error)) return answer(response, Object.assign(record, { reply: UNKNOWN }).reply);
        records.delete(name);
        return answer(response, notSent(error));
      }
      const reply = created(request.body, request);
      saving(() => Object.assign(record, { reply }), response);
      answer(response, reply);
    })
    .use((error, _request, response, _next) => response.status(error.status ?? 500).json({ error: "Bad request." }));
}

/** The same API with a clock endpoint that gives `answer`. Keys last for `keepSeconds` of its time. */
export function withClock(
  sinkUrl,
  { keepSeconds, answer = () => ({ ok: true }), moves = true, hasDate = false, ...options },
) {
  let offsetMs = 0;
  const now = () => Date.now() + offsetMs;
  const records = new Map();
  const stamped = {
    get: (name) => records.get(name),
    delete: (name) => records.delete(name),
    set: (name, record) => records.set(name, Object.assign(record, { time: now() })),
  };
  const clock = express().post("/clock", express.json(), (request, response) => {
    if (moves) offsetMs += request.body.advanceSeconds * 1000;
    response.json(answer(now(), request.body));
  });
  const dated = (_, response, next) => next(void response.set("date", new Date(now()).toUTCString()));
  const isLive = ({ time }) => now() - time < keepSeconds * 1000;
  return ordersService(sinkUrl, { before: [clock, ...(hasDate ? [dated] : [])], records: stamped, isLive, ...options });
}

/** An app that is made once the sink's URL is known. */
export const service = (options) => (sinkUrl) =>
  ordersService(sinkUrl, typeof options === "function" ? options(sinkUrl) : options);
