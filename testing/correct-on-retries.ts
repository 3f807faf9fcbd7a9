import { randomUUID } from "node:crypto";
import { createServer } from "node:http";
import { gzipSync } from "node:zlib";
import { echoing, onLongKey, ordersService, post, selectThenInsert, service } from "./orders-service.ts";

/** Compresses each reply as its own request asks, and echoes that request's id. */
function negotiating(request, response, next) {
  const requestId = request.get("x-request-id") ?? randomUUID();
  response.set("x-request-id", requestId).json = (body) => {
    const text = JSON.stringify({ ...body, requestId });
    if (!request.get("accept-encoding")?.includes("gzip")) return response.type("json").end(text);
    response.type("json").set("content-encoding", "gzip").end(gzipSync(text));
  };
  next();
}

/** Binds a key to the client that first used it. */
function oneClientPerKey() {
  const agents = new Map();
  return (request, response, next) => {
    const [key, agent] = [request.get("idempotency-key"), request.get("user-agent")];
    if (!agents.has(key)) agents.set(key, agent);
    return agents.get(key) === agent ? next() : response.status(422).json({ error: "This key has another request." });
  };
}

const refusingHeader = (name) => (request, response, next) => (request.get(name) ? response.sendStatus(400) : next());
const onLargeBody = (act) => (request, response, next) =>
  request.get("content-length") > 100_000 ? act(request, response) : next();
const LARGE_RULES = ["replay.once", "replay.response", "body.different"];
const bothWays = ({ name, passes, ...rest }) => [
  { name, passes, ...rest },
  {
    ...rest,
    name: `${name}, with only its URL known`,
    config: { ...rest.config, sink: undefined },
    passes: passes.filter((id) => id !== "replay.once"),
  },
];

/** Services that look like those of `faultyOnRetries`. Each `passes` these rules, and has `note` among its notes. */
export const correctOnRetries = [
  {
    name: "compresses on demand, and echoes X-Request-Id",
    app: service({ before: [negotiating] }),
    passes: ["replay.headers"],
  },
  {
    name: "refuses a key from another User-Agent",
    app: service(() => ({ before: [oneClientPerKey()] })),
    passes: ["replay.headers"],
    note: "a retry with another User-Agent is refused",
  },
  {
    name: "refuses any traceparent",
    app: service({ before: [refusingHeader("traceparent")] }),
    passes: ["replay.headers"],
    note: "traceparent was not tried",
  },
  {
    name: "takes its key from X-Request-Id",
    app: service({ nameOf: (request) => request.get("x-request-id") }),
    config: { override: { key: { header: "X-Request-Id" } } },
    passes: ["replay.headers"],
  },
  {
    name: "tells its callers by the User-Agent that the config sets",
    app: service({ nameOf: (request, key) => key && `${request.get("user-agent")} ${key}` }),
    config: { headers: { "User-Agent": "till-7" } },
    passes: ["replay.headers"],
    note: "User-Agent was left as the config sets it",
  },
  ...[409, 503].map((status) => ({
    name: `selects and then inserts, and answers a violation with ${status}`,
    app: service(() => ({
      before: [selectThenInsert((response) => response.status(status).json({ error: "Busy." }))],
    })),
    passes: ["flight.clean"],
  })),
  { name: "honours a key of any length", app: service(), passes: ["key.oversize"] },
  {
    name: "has a header limit of 2 KB",
    app: (sinkUrl) => createServer({ maxHeaderSize: 2048 }, ordersService(sinkUrl)),
    passes: ["key.oversize"],
  },
  {
    name: "resets the connection of a long key",
    app: service({ before: [onLongKey((request) => request.socket.resetAndDestroy())] }),
    passes: ["key.oversize"],
    note: "closes the connection",
  },
  { name: "has a large order in its reply three times", app: service(echoing(3)), passes: LARGE_RULES, isWhole: true },
  {
    name: "puts a large order in a bucket before it sends it",
    app: service((sinkUrl) => ({
      ...echoing(),
      async send(order) {
        if (sinkUrl && JSON.stringify(order).length > 100_000) await post(`${sinkUrl}/bucket`, order);
        if (sinkUrl) await post(sinkUrl, order);
      },
    })),
    passes: LARGE_RULES,
    isWhole: true,
  },
  ...Object.entries({
    413: (_, response) => response.sendStatus(413),
    500: (_, response) => response.sendStatus(500),
    503: (_, response) => response.sendStatus(503),
    "a reset": (request) => request.socket.resetAndDestroy(),
  }).map(([answer, act]) => ({
    name: `answers a large order with ${answer}`,
    app: service({ before: [onLargeBody(act)] }),
    passes: LARGE_RULES,
    note: "did not accept a call of 256 KB",
  })),
].flatMap(bothWays);
