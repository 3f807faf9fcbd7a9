// A correct receiver with a lease in Redis. It answers duplicates in flight and finished ones as its variables say.
import express from "express";
import Redis from "ioredis";
import { Webhook } from "standardwebhooks";

const { REDIS_URL, SINK_URL, PORT, SIGNING_SECRET, IN_FLIGHT, DUPLICATE } = process.env;
const options = { maxRetriesPerRequest: 0, retryStrategy: () => 20, autoResendUnfulfilledCommands: false };
const redis = new Redis(REDIS_URL, options).on("error", () => {});

async function handle(id, event) {
  const state = await redis.set(id, "running", "EX", 60, "NX", "GET");
  if (state) return Number(state === "done" ? DUPLICATE : IN_FLIGHT);
  const reply = await fetch(SINK_URL, {
    method: "POST",
    headers: { "idempotency-key": id },
    body: JSON.stringify(event),
  });
  if (!reply.ok) return 500;
  await redis.set(id, "done", "EX", 400_000);
  return 200;
}

express()
  .post("/webhook", express.raw({ type: "*/*" }), async ({ body, headers }, response) => {
    let event;
    try {
      event = new Webhook(SIGNING_SECRET).verify(body, headers);
    } catch {
      return response.sendStatus(400);
    }
    response.sendStatus(await handle(headers["webhook-id"], event).catch(() => 500));
  })
  .listen(PORT, "127.0.0.1");
