// @node-idempotency/core with its default options and its Redis adapter, on Fastify.
import { Idempotency, IdempotencyError, IdempotencyErrorCodes } from "@node-idempotency/core";
import { RedisStorageAdapter } from "@node-idempotency/storage-adapter-redis";
import fastify from "fastify";
import { isKnown, placeOrder } from "./orders.js";

const storage = new RedisStorageAdapter({ url: process.env.REDIS_URL });
await storage.connect();
const idempotency = new Idempotency(storage);

await fastify()
  .post("/orders", async ({ method, url: path, headers, body }, reply) => {
    if (!isKnown(headers.authorization)) return reply.code(401).send();
    const call = { method, path, headers, body };
    let result;
    try {
      result = await idempotency.onRequest(call);
    } catch (error) {
      if (!(error instanceof IdempotencyError)) throw error;
      const status = error.code === IdempotencyErrorCodes.REQUEST_IN_PROGRESS ? 409 : 422;
      return reply.code(status).send({ error: error.message });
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
