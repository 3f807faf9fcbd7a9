// express-idempotency with its default options. With REDIS_URL set, it keeps its keys through the Redis adapter.
import express from "express";
import { getSharedIdempotencyService, idempotency } from "express-idempotency";
import adapter from "express-idempotency-redis-adapter";
import { isKnown, placeOrder } from "./orders.js";

const { REDIS_URL: url, PORT } = process.env;
const dataAdapter = url ? new adapter.default({ connectionConfig: { url } }) : undefined;
await dataAdapter?.connect();

express()
  .use((request, response, next) => (isKnown(request.headers.authorization) ? next() : response.sendStatus(401)))
  .post("/orders", express.json(), idempotency({ dataAdapter }), async (request, response) => {
    const service = getSharedIdempotencyService();
    if (service.isHit(request)) return;
    try {
      const order = await placeOrder(request.body);
      response.status(201).location(`/orders/${order.id}`).json(order);
    } catch (error) {
      await service.reportError(request);
      response.status(502).json({ error: error.message });
    }
  })
  .use((error, _request, response, _next) => {
    response.status(error.status ?? response.statusCode).json({ error: error.message });
  })
  .listen(PORT, "127.0.0.1");
