import { randomUUID } from "node:crypto";
import { batcher, md5, post, service, withClock } from "./orders-service.ts";

const keyless = (created) =>
  service({ nameOf: () => undefined, created: (order) => ({ status: 200, ...created(order) }) });
const URL_ONLY = { sink: undefined };
const oneKeySpace = (_, key) => key;

/** Keeps only the newest 25 records. */
class Newest extends Map {
  set(name, record) {
    if (this.size >= 25) this.delete(this.keys().next().value);
    return super.set(name, record);
  }
}

/** Express services with one real bug each, and just the musts that each fails under the generic contract. */
export const faultyServices = [
  {
    name: "ignores keys, and answers with a hash of the body beside a new id",
    app: keyless((order) => ({ body: { md5: md5(order), messageId: randomUUID() } })),
    config: URL_ONLY,
    fails: ["carrier.header", "replay.response"],
  },
  {
    name: "ignores keys, and answers with something made from the body under a plain name",
    app: keyless((order) => ({ body: { id: md5(order), receipt: randomUUID() } })),
    config: URL_ONLY,
    fails: ["carrier.header", "replay.response"],
  },
  {
    name: "ignores keys, and answers XML with a new id and a time",
    app: keyless(() => ({ body: `<Order><Id>${randomUUID()}</Id><At>${new Date().toISOString()}</At></Order>` })),
    config: URL_ONLY,
    fails: ["carrier.header", "replay.response"],
  },
  {
    name: "ignores keys, and always says ok",
    app: keyless(() => ({ body: { ok: true } })),
    fails: ["carrier.header", "replay.once"],
  },
  {
    name: "saves its reply on an event that a hang-up never fires",
    app: service({
      saving: (save, response) => response.destroyed || response.on("finish", () => setTimeout(save, 20)),
    }),
    fails: ["flight.lost-response"],
  },
  { name: "has a lock of 3 s", app: service({ leaseMs: 3000 }), fails: ["flight.wait"] },
  { name: "has a lock of 5 s", app: service({ leaseMs: 5000 }), fails: ["flight.wait"] },
  {
    name: "has a lock of 3 s, under ietf",
    app: service({ leaseMs: 3000 }),
    config: { contract: "ietf" },
    fails: ["replay.once"],
  },
  {
    name: "has a lock of 2 s, and gives up on its downstream after 5 s",
    app: service((sinkUrl) => ({
      leaseMs: 2000,
      send: (order) =>
        fetch(sinkUrl, { method: "POST", body: JSON.stringify(order), signal: AbortSignal.timeout(5000) }).then(
          (reply) => reply.ok || Promise.reject(reply),
        ),
    })),
    fails: ["flight.wait"],
  },
  {
    name: "has a lease of 3 s, and forwards a new key each time",
    app: service((sinkUrl) => ({
      leaseMs: 3000,
      send: (order) => post(sinkUrl, order, { "idempotency-key": randomUUID() }),
    })),
    fails: ["flight.wait"],
  },
  {
    name: "has a lease of 3 s, and forwards a key that its downstream ignores",
    app: service((sinkUrl) => ({
      leaseMs: 3000,
      send: (order, name) => post(sinkUrl, order, { "idempotency-key": md5(name || randomUUID()) }),
    })),
    config: { sink: { key: false } },
    fails: ["flight.wait"],
  },
  {
    name: "takes another body under a used key for a new call",
    app: service({
      nameOf: (request, key) => key && `${request.get("authorization")} ${key} ${request.body.reference}`,
    }),
    fails: ["replay.once"],
  },
  {
    name: "delivers in batches of form fields, each item twice",
    app: service((sinkUrl) => ({
      send: batcher((orders) => {
        const fields = [...orders, ...orders].map((order, at) => [`Entry.${at + 1}.Body`, JSON.stringify(order)]);
        return post(sinkUrl, String(new URLSearchParams(fields)), {
          "content-type": "application/x-www-form-urlencoded",
        });
      }),
    })),
    only: ["send.first"],
    fails: ["send.first"],
  },
  {
    name: "captures again on each replay, beside a heartbeat",
    app: service((sinkUrl) => {
      const timer = setInterval(() => post(`${sinkUrl}/heartbeat`, {}).catch(() => clearInterval(timer)), 70);
      return { replayed: (reply) => post(`${sinkUrl}/charges/${reply.body.id}/capture`, {}).then(() => reply) };
    }),
    fails: ["replay.once"],
  },
  {
    name: "saves its reply 20 ms late, and has one key space for all tenants",
    app: service({ saving: (save) => setTimeout(save, 20), nameOf: oneKeySpace }),
    fails: ["scope.app"],
  },
  {
    name: "refuses every repeat, and names no result",
    app: service({ replayed: () => ({ status: 400, body: { code: 159, error: "Duplicate request" } }) }),
    fails: ["replay.response"],
    says: "kind: refusal",
  },
  {
    name: "refuses every repeat with 409, with only its URL known",
    app: service({ replayed: () => ({ status: 409, body: { error: "Duplicate request" } }) }),
    config: URL_ONLY,
    fails: ["replay.response"],
    says: "kind: refusal",
  },
  {
    name: "sends once, and gives each repeat a new id",
    app: service({ replayed: (reply) => ({ ...reply, body: { id: randomUUID() } }) }),
    fails: ["replay.response"],
  },
  { name: "keeps only 25 keys", app: service(() => ({ records: new Newest() })), fails: ["expiry.kept"] },
  {
    name: "keeps only 25 keys, with only its URL known",
    app: service(() => ({ records: new Newest() })),
    config: URL_ONLY,
    fails: ["expiry.kept"],
  },
  {
    name: "never lets a key expire, though its config says when they do",
    app: (sinkUrl) => withClock(sinkUrl, { keepSeconds: 1e12 }),
    config: { override: { retention: { seconds: 3600, bound: "exact" } }, clock: { url: "/clock" } },
    only: ["expiry"],
    fails: ["expiry.freed"],
  },
  {
    name: "leaves the query out, though it has the path",
    app: service({ nameOf: (request, key) => key && `${request.get("authorization")} ${request.path} ${key}` }),
    config: {
      override: { scope: { endpoint: "private" } },
      request: { path: "/orders?store=7", otherPath: "/refunds", body: { reference: "{{marker}}" } },
    },
    only: ["scope"],
    fails: ["scope.endpoint"],
  },
];
