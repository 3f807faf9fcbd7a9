// steadykey's Express middleware on its Redis store, with the options of its README.
import express from "express";
import { createClient } from "redis";
import { IdempotencyManager, RedisIdempotencyStore } from "steadykey";
import { createIdempotencyMiddleware } from "steadykey/middleware";
import { isKnown, placeOrder } from "./orders.js";

const redis = createClient({ url: process.env.REDIS_URL }).on("error", (error) => console.error(error.message));
await redis.connect();
const manager = new IdempotencyManager(new RedisIdempotencyStore(redis), { defaultTtlSeconds: 86_400 });

express()
  .use((request, response, next) => (isKnown(request.headers.authorization) ? next() : response.sendStatus(401)))
  .use(express.json())
  .use(createIdempotencyMiddleware(manager, { ttlSeconds: 86_400 }))
  .post("/orders", async (request, response) => {
    try {
      response.status(201).json(await placeOrder(request.body));
    } catch (error) {
      response.status(502).json({ error: error.message });
    }
  })
  .listen(process.env.PORT, "127.0.0.1");
