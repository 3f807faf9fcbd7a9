import { randomUUID } from "node:crypto";
import { setImmediate as nextTurn } from "node:timers/promises";
import { Idempotency } from "@node-idempotency/core";
import { MemoryStorageAdapter } from "@node-idempotency/storage-adapter-memory";
import fastify from "fastify";

const idempotency = new Idempotency(new MemoryStorageAdapter());

// With the argument "together", the requests of one event-loop turn go on together, as the reference server's do.
const isTogether = process.argv[2] === "together";
let turn;
const together = () => {
  turn ??= nextTurn().then(() => {
    turn = undefined;
  });
  return turn;
};

await fastify()
  .post("/api/v1/notifications", async ({ method, url: path, headers, body }) => {
    if (isTogether) await together();
    const call = { method, path, headers, body };
    const stored = await idempotency.onRequest(call);
    if (stored) return stored.body;
    const reply = { id: randomUUID(), status: "sent" };
    await idempotency.onResponse(call, { body: reply });
    return reply;
  })
  .listen({ port: Number(process.env.PORT), host: "127.0.0.1" });
