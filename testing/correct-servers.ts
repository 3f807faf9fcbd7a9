import { setTimeout as sleep } from "node:timers/promises";
import { brotliCompressSync, gzipSync } from "node:zlib";
import pLimit from "p-limit";
import { request } from "undici";
import { reading } from "../reference-server/faults/carrier.ts";
import { answering, seeing, storing, withFields } from "../reference-server/faults/fault.ts";
import { batching } from "../reference-server/faults/send.ts";
import { gatewayAt } from "../reference-server/gateway.ts";
import { refuse } from "../reference-server/handle.ts";
import { Refusal, withHeaders } from "../reference-server/http.ts";

const writing = (change) => (clean) => ({ write: (reply, response) => clean.write(change(reply), response) });
const errors = (type, shape) =>
  writing((reply) =>
    reply.status < 400
      ? reply
      : { ...withHeaders(reply, { "content-type": type }), body: shape(JSON.parse(reply.body).message) },
  );
const replying = (change) => (clean) => ({
  api: { ...clean.api, send: (parts, call) => clean.api.send(parts, call).then(change) },
});
const compressing = (name, compress) =>
  writing((reply) => ({ ...withHeaders(reply, { "content-encoding": name }), body: compress(reply.body) }));
const later = (gateway, content) => void sleep(150).then(() => gateway(content).catch(() => {}));
const HOLD_RULES = ["flight.wait", "flight.timeout", "flight.different", "flight.lost-response"];

/** Servers that keep the Xulo contract in other ways than ours. `untested` lists the musts that each leaves so. */
export const correctServers = [
  { name: "answers 201", replace: replying((reply) => (reply.status === 200 ? { ...reply, status: 201 } : reply)) },
  { name: "answers 202 to a direct send", replace: replying((reply) => ({ ...reply, status: 202 })) },
  {
    name: "answers every direct send with the same body",
    replace: replying((reply) => (reply.status === 200 ? { status: 200, headers: {}, body: '{"ok":true}' } : reply)),
  },
  {
    name: "nests a numeric id past 2^53, beside a time in seconds",
    replace: (clean) => {
      let next = 2n ** 60n;
      const data = (reply) => `{"data":{"number":${next++},"status":"${JSON.parse(reply.body).status}"}}`;
      return replying((reply) => ({
        ...reply,
        body: data(reply).replace("{", `{"at":${Math.floor(Date.now() / 1000)},`),
      }))(clean);
    },
  },
  {
    name: "adds a stored timestamp",
    replace: replying((reply) => withFields(reply, { at: new Date().toISOString() })),
  },
  {
    name: "nests its errors, with escapes",
    replace: errors("application/problem+json", (text) =>
      JSON.stringify({ errors: [{ detail: `Error: ${text}` }] }).replaceAll(".", "\\u002e"),
    ),
  },
  { name: "answers errors in plain text", replace: errors("text/plain", (text) => `${text}\n`) },
  {
    name: "marks a first reply false",
    replace: answering("first", (reply) => withHeaders(reply, { "IDEMPOTENT-REPLAY": "false" })),
  },
  {
    name: "refuses an empty or null key",
    replace: reading(({ header, body }) => ({
      header: header === "" ? "?" : header,
      body: body === "" || body === null ? "?" : body,
    })),
  },
  { name: "allows letters outside ASCII", replace: () => ({ isValidKey: (key) => /^[\p{L}\d_.-]{1,80}$/u.test(key) }) },
  { name: "tells 1 from 1.0", replace: seeing(({ body, request }) => [body, /:\s*\d+\.0\b/.test(request.text)]) },
  {
    name: "checks each key before comparing the two",
    replace: (clean) => ({
      readKey({ header, body }, isValid) {
        for (const one of [{ header }, { body }]) clean.readKey(one, isValid);
        return clean.readKey({ header, body }, isValid);
      },
    }),
  },
  {
    name: "stores its errors",
    replace: (clean) => ({
      validate: () => {},
      async attempt(parts, call) {
        try {
          clean.validate(call);
          return { ...(await clean.attempt(parts, call)), free: false };
        } catch (error) {
          return { reply: refuse(error), free: false };
        }
      },
    }),
  },
  {
    name: "refuses unknown fields, other languages' long texts and repeated recipients",
    replace: (clean) => ({
      validate(call) {
        clean.validate(call);
        const { app_id, contents, include_external_ids: ids = [], included_segments, filters, ...unknown } = call.body;
        const isLong = Object.values(contents).some((text) => text.length > 500);
        if (Object.keys(unknown).length > 0 || isLong || new Set(ids).size < ids.length || /,/.test(ids[0])) {
          throw new Refusal({ status: 422, text: "Invalid notification." });
        }
      },
    }),
  },
  { name: "compresses with gzip", replace: compressing("gzip", gzipSync) },
  { name: "compresses with brotli", replace: compressing("br", brotliCompressSync) },
  {
    name: "chunks its replies and closes each connection",
    replace: () => ({
      write({ status, headers, body }, response) {
        response.writeHead(status, { ...headers, connection: "close" }).write(body.slice(0, 5));
        response.end(body.slice(5));
      },
    }),
  },
  { name: "stands behind a base path", basePath: "/push/v2", replace: () => ({ basePath: "/push/v2" }) },
  {
    name: "has 100 ms of jitter",
    replace: (clean) => ({
      async handle(parts, request) {
        await sleep(Math.random() * 50);
        return sleep(Math.random() * 50, await clean.handle(parts, request));
      },
    }),
  },
  {
    name: "waits by polling",
    replace: storing(() => ({ settled: (_, timeoutMs) => sleep(Math.min(250, timeoutMs)) })),
  },
  {
    name: "lets another body wait for the first call",
    replace: (clean) => ({
      async once(store, claim, terms, send, call) {
        await store.settled(claim.id, terms.waitMs);
        return clean.once(store, claim, { ...terms, waitMs: 0 }, send, call);
      },
    }),
  },
  {
    name: "delivers once per recipient",
    replace: ({ gateway }) => ({
      async gateway(content) {
        for (const to of content.include_external_ids ?? [1, 2, 3]) await gateway({ to, text: content.contents });
      },
    }),
  },
  {
    name: "sends after the reply",
    untested: HOLD_RULES,
    replace: ({ gateway }) => ({ gateway: async (content) => later(gateway, content) }),
  },
  {
    name: "sends after the reply, and calls /hold",
    replace: ({ gateway }, { sinkUrl }) => ({
      gateway: (content) => gatewayAt(`${sinkUrl}/hold`)(content).then(() => later(gateway, content)),
    }),
  },
  {
    name: "gives up on a slow delivery",
    untested: HOLD_RULES,
    replace: (_, { sinkUrl }) => ({
      gateway: (content) =>
        request(sinkUrl, { method: "POST", body: JSON.stringify(content), signal: AbortSignal.timeout(600) }).then(
          ({ statusCode, body }) => body.dump().then(() => statusCode < 300 || Promise.reject(new Error("Not sent"))),
        ),
    }),
  },
  {
    name: "delivers in batches",
    // It keeps the contract's own wait, since its batches take up much of the tests' short one.
    config: { override: undefined },
    replace: batching((contents) => ({ items: contents })),
  },
  { name: "has no stats path", replace: (clean) => ({ api: { ...clean.api, read: undefined } }) },
  {
    name: "has six workers",
    replace: (clean) => {
      const workers = pLimit(6);
      return { handle: (parts, request) => workers(() => clean.handle(parts, request)) };
    },
  },
  {
    name: "limits with a token bucket, and sends no rate-limit headers",
    replace: (_, { rateLimit: { requests, seconds } }) => {
      const buckets = new Map();
      return {
        async limit({ id }) {
          const { tokens, at } = buckets.get(id) ?? { tokens: requests, at: Date.now() };
          const left = Math.min(requests, tokens + ((Date.now() - at) / 1000) * (requests / seconds));
          buckets.set(id, { tokens: left < 1 ? left : left - 1, at: Date.now() });
          if (left < 1) throw new Refusal({ status: 429, text: "Slow down." });
          return {};
        },
      };
    },
  },
];
