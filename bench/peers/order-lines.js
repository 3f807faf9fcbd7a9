// A correct service on Fastify and Redis. It makes one round trip for each line of an order, and forwards its key.
import { hash, randomUUID } from "node:crypto";
import fastify from "fastify";
import { Redis } from "ioredis";

const redis = new Redis(process.env.REDIS_URL, { maxRetriesPerRequest: 0, retryStrategy: () => 20 });
redis.on("error", () => {});

await fastify()
  .post("/:operation", async ({ url, headers, body }, reply) => {
    const id = hash("sha256", `${headers.authorization} ${url} ${headers["idempotency-key"] || randomUUID()}`);
    const fingerprint = hash("sha256", JSON.stringify(body));
    const first = await redis.set(id, fingerprint, "EX", 86_400, "NX", "GET");
    if (first !== null && first !== fingerprint) return reply.code(422).send({ error: "This key has another body." });
    for (const [at, line] of body.lines.entries()) await redis.hset(`${id}:lines`, at, JSON.stringify(line));
    const charge = { method: "POST", headers: { "idempotency-key": id }, body: JSON.stringify(body) };
    const charged = await fetch(process.env.SINK_URL, charge);
    await charged.arrayBuffer();
    return reply.code(charged.ok ? 201 : 502).send({ id });
  })
  .listen({ port: Number(process.env.PORT), host: "127.0.0.1" });
