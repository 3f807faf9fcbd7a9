// @node-idempotency/core with its default options, on Fastify.
import { Idempotency, IdempotencyErrorCodes } from "@node-idempotency/core";
import { MemoryStorageAdapter } from "@node-idempotency/storage-adapter-memory";
import fastify from "fastify";
import { isKnown, placeOrder } from "./orders.js";

const idempotency = new Idempotency(new MemoryStorageAdapter());

await fastify()
  .post("/orders", async ({ method, url: path, headers, body }, reply) => {
    if (!isKnown(headers.authorization)) return reply.code(401).send();
    const call = { method, path, headers, body };
    let result;
    try {
      result = await idempotency.onRequest(call);
    } catch ({ code, message }) {
      return reply.code(code === IdempotencyErrorCodes.REQUEST_IN_PROGRESS ? 409 : 422).send({ error: message });
    }
    if (!result) {
      result = await placeOrder(body).then(
        (order) => ({ body: order, additional: { status: 201 } }),
        (error) => ({ body: { error: error.message }, additional: { status: 502 } }),
      );
      await idempotency.onResponse(call, result);
    }
    return reply.code(result.additional.status).send(result.body);
  })
  .listen({ port: Number(process.env.PORT), host: "127.0.0.1" });
