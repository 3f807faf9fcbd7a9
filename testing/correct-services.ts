import { randomUUID } from "node:crypto";
import { createServer } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import express from "express";
import { batcher, md5, ordersService, post, service, withClock } from "./orders-service.ts";

const HOLD_RULES = ["flight.wait", "flight.lost-response"];
const URL_ONLY = { config: { sink: undefined }, untested: ["send.first", "replay.once", ...HOLD_RULES] };
const AT_LEAST_A_DAY = { override: { retention: { seconds: 86_400, bound: "at-least" } }, clock: { url: "/clock" } };

/** Takes a lock, and only then reads the stored reply, so two repeats of a finished call keep each other out. */
function lockThenRead() {
  const locks = new Set();
  const locking = async (request, response, next) => {
    const name = `${request.get("authorization")} ${request.get("idempotency-key") || randomUUID()}`;
    if (locks.has(name)) return response.status(409).json({ error: "Locked." });
    locks.add(name);
    const { end } = response;
    response.end = (...given) => end.apply(response, [given, locks.delete(name)][0]);
    next(await sleep(3));
  };
  return { before: [express.json(), locking] };
}

/** Answers 503 past ten requests at a time, as nginx's limit_conn does. */
function shedding() {
  let open = 0;
  const limit = (_, response, next) => {
    if (open >= 10) return response.status(503).send("<html><h1>503 Service Temporarily Unavailable</h1></html>");
    open++;
    response.on("close", () => open--);
    setTimeout(next, 5);
  };
  return { before: [limit] };
}

const xml = {
  created: () => ({ status: 200, headers: { "content-type": "text/xml" }, id: randomUUID() }),
  dressed: (reply) => ({
    ...reply,
    body: `<?xml version="1.0"?><SendResponse><Result><MessageId>${reply.id}</MessageId></Result><RequestId>${randomUUID()}</RequestId></SendResponse>`,
  }),
};
const xmlService = service({ created: () => xml.dressed(xml.created()), replayed: xml.dressed });
const savesLate = service({ saving: (save) => setTimeout(save, 20) });
const refusing = service({ replayed: () => ({ status: 400, body: { code: 159, error: "Duplicate request" } }) });
const REFUSAL = { override: { replay: { kind: "refusal", reply: { status: 400, body: { code: 159 } } } } };

/** Express services that keep the generic contract. `untested` lists the musts that each leaves so. */
export const correctServices = [
  { name: "is plain", app: service() },
  { name: "is plain, with only its URL known", app: service(), ...URL_ONLY },
  { name: "takes a lock before it reads the stored reply", app: service(lockThenRead) },
  {
    name: "takes a lock first, under ietf",
    app: service(lockThenRead),
    config: { contract: "ietf" },
    isAdvised: true,
  },
  { name: "saves its reply 20 ms after sending it", app: savesLate },
  { name: "saves its reply late, with only its URL known", app: savesLate, ...URL_ONLY },
  {
    name: "answers 409 to another body too",
    app: service({ otherBody: { status: 409, body: { error: "Conflict." } } }),
  },
  {
    name: "answers 202 while the first call runs",
    app: service({ inProgress: { status: 202, body: { status: "processing" } } }),
  },
  {
    name: "has a lease of 3 s, and forwards a key",
    app: service((sinkUrl) => ({
      leaseMs: 3000,
      send: (order, name) => post(sinkUrl, order, { "idempotency-key": md5(name || randomUUID()) }),
    })),
    note: "rests on a forwarded key",
  },
  {
    name: "has a lease of 3 s, and forwards a key in a field",
    app: service((sinkUrl) => ({
      leaseMs: 3000,
      send: (order, name) => post(sinkUrl, { order, dedupe_id: md5(name || randomUUID()) }),
    })),
    config: { sink: { key: "dedupe_id" } },
    note: "rests on a forwarded key",
  },
  {
    name: "forwards its callers' keys under each tenant's own downstream account",
    app: service((sinkUrl) => ({
      send: (order, _, request) =>
        post(sinkUrl, order, {
          "idempotency-key": request.get("idempotency-key") ?? "",
          "stripe-account": request.get("authorization"),
        }),
    })),
  },
  {
    name: "delivers in batches, and waits for each",
    app: service((sinkUrl) => ({ send: batcher((orders) => post(sinkUrl, { orders })) })),
  },
  {
    name: "delivers in batches of JSON lines, after its reply",
    app: service((sinkUrl) => {
      const queue = batcher((orders) =>
        post(sinkUrl, orders.map((order) => JSON.stringify({ id: order.reference, order })).join("\n")),
      );
      const send = (order) => void queue(order).catch(({ status }) => status === 429 && send(order));
      return { send };
    }),
    untested: HOLD_RULES,
  },
  {
    name: "names the reference in each line of one order",
    app: service((sinkUrl) => ({
      send: ({ reference }) => post(sinkUrl, { reference, lines: [1, 2].map((n) => ({ n, reference })) }),
    })),
  },
  {
    name: "looks the order up downstream first, and sends a heartbeat",
    app: service((sinkUrl) => {
      const timer = setInterval(() => post(`${sinkUrl}/heartbeat`, {}).catch(() => clearInterval(timer)), 70);
      const lookUp = ({ reference }) => fetch(`${sinkUrl}/orders?reference=${reference}`).then((reply) => reply.text());
      return { send: (order) => lookUp(order).then(() => post(`${sinkUrl}/orders`, order)) };
    }),
    note: "could not trace to a call",
  },
  {
    name: "resets its connections past five",
    app: (sinkUrl) => Object.assign(createServer(ordersService(sinkUrl)), { maxConnections: 5 }),
    only: ["flight.race"],
  },
  { name: "sheds load past ten connections", app: service(shedding) },
  { name: "sheds load, with only its URL known", app: service(shedding), ...URL_ONLY },
  { name: "answers XML with a new RequestId each time", app: xmlService },
  { name: "answers XML, with only its URL known", app: xmlService, ...URL_ONLY },
  {
    name: "answers in plain text, with only its URL known",
    app: service({ created: () => ({ status: 200, body: `Created order ${randomUUID()}.` }) }),
    ...URL_ONLY,
  },
  {
    name: "has a hash of the body beside its id, with only its URL known",
    app: service({ created: (order) => ({ status: 200, body: { md5: md5(order), messageId: randomUUID() } }) }),
    ...URL_ONLY,
  },
  { name: "refuses every repeat, as its contract says", app: refusing, config: REFUSAL },
  {
    name: "refuses every repeat, with only its URL known",
    app: refusing,
    ...URL_ONLY,
    config: { ...REFUSAL, sink: undefined },
  },
  {
    name: "adds 2 s before its handler",
    app: service({ before: [(_, __, next) => setTimeout(next, 2000)] }),
    only: ["flight"],
  },
  {
    name: "sends 100 Continue unasked",
    app: service({ before: [(_, response, next) => next(response.writeContinue())] }),
  },
  {
    name: "answers with 303",
    app: service({
      created: () => ({
        status: 303,
        headers: { location: `/orders/${randomUUID()}` },
        body: "<!doctype html>See Other",
      }),
    }),
  },
  {
    name: "has a unique reference in its path",
    app: service((sinkUrl) => {
      const used = new Set();
      const keys = new Set();
      const constraint = (request, response, next) => {
        const key = `${request.get("authorization")} ${request.get("idempotency-key") || randomUUID()}`;
        const path = `${request.get("authorization")} ${request.path}`;
        if (!keys.has(key) && used.has(path)) return response.status(422).json({ error: "That order exists." });
        keys.add(key);
        used.add(path);
        next();
      };
      return { before: [constraint], send: (order, _, request) => post(sinkUrl + request.path, order) };
    }),
    config: {
      request: {
        path: "/orders/{{marker}}",
        body: { reference: "{{marker}}", amount: 1, items: ["a", "b"] },
        unique: true,
      },
    },
  },
  {
    name: "keeps keys for a week, and has a clock that says nothing",
    app: (url) => withClock(url, { keepSeconds: 7 * 86_400 }),
    config: AT_LEAST_A_DAY,
    only: ["expiry"],
  },
  {
    name: "keeps keys for good, and has a clock that tells its time",
    app: (url) => withClock(url, { keepSeconds: 1e12, answer: (now) => ({ now: new Date(now) }) }),
    config: AT_LEAST_A_DAY,
    only: ["expiry"],
  },
  {
    name: "keeps keys for good, and has a Date that follows its clock",
    app: (url) => withClock(url, { keepSeconds: 1e12, hasDate: true }),
    config: AT_LEAST_A_DAY,
    only: ["expiry"],
  },
];
