// A small orders API with idempotency keys, and with no hook for tests: no clock endpoint and no sink.
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { isDeepStrictEqual } from "node:util";

const KEEP_MS = Number(process.env.KEEP_SECONDS ?? 24 * 60 * 60) * 1000;
const records = new Map();
let orders = 0;

function answer(key, body) {
  const record = records.get(key);
  if (record && Date.now() - record.at < KEEP_MS) {
    return isDeepStrictEqual(record.body, body) ? record.reply : [422, { error: "This key has another body." }];
  }
  const reply = [201, { id: `order-${++orders}`, order: body }];
  if (key) records.set(key, { at: Date.now(), body, reply });
  return reply;
}

createServer(async (request, response) => {
  const [status, reply] = await json(request).then(
    (body) => answer(request.headers["idempotency-key"], body),
    () => [400, { error: "The body is not JSON." }],
  );
  response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(reply));
}).listen(process.env.PORT ?? 8080, "127.0.0.1");
