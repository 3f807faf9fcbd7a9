import { createHash, randomUUID } from "node:crypto";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

const TENANTS = ["Bearer tenant-a-token", "Bearer tenant-b-token"];

const problem = (status, error) => ({ status, body: { error } });
export const created = (id = randomUUID()) => ({ status: 201, body: { id } });
export const IN_PROGRESS = problem(409, "A call with this key is still running.");
export const OTHER_BODY = problem(422, "This key was used with another body.");
export const OUTCOME_UNKNOWN = problem(502, "The charge may have been made. Check before you order again.");

/** The reply to a repeat, given what is stored under its key. */
export function replayOf(record, call) {
  if (record && record.fingerprint !== call.fingerprint) return OTHER_BODY;
  return record?.reply ?? IN_PROGRESS;
}

const isObject = (value) => typeof value === "object" && value !== null && !Array.isArray(value);
const sortFields = (_name, value) =>
  isObject(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value;
const hash = (value) => createHash("sha256").update(JSON.stringify(value, sortFields)).digest("hex");

async function route(request, createOrder) {
  const { authorization, "idempotency-key": key } = request.headers;
  if (request.method !== "POST" || !request.url.startsWith("/orders")) return problem(404, "No such route.");
  if (!TENANTS.includes(authorization)) return problem(401, "Unknown token.");
  const order = await json(request).catch(() => undefined);
  if (!isObject(order)) return problem(400, "The body must be a JSON object.");
  return createOrder({
    key: hash([authorization, key || randomUUID()]),
    fingerprint: hash([request.url, order]),
    order,
  });
}

/** Serves POST /orders. `createOrder` takes `{ key, fingerprint, order }` and returns `{ status, body }`. */
export function serve(createOrder) {
  createServer(async (request, response) => {
    const { status, body } = await route(request, createOrder).catch((error) => {
      console.error(error.message);
      return problem(503, "Try again with the same key.");
    });
    response.writeHead(status, { "Content-Type": "application/json" }).end(JSON.stringify(body));
  }).listen(process.env.PORT, "127.0.0.1");
}
