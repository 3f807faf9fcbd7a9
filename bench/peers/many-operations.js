// An API with any number of keyed operations, /orders1, /orders2 and so on. Keys are in memory, and each call is sent on.
import { randomUUID } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import express from "express";

const calls = new Map();

express()
  .post("/:operation", express.json(), async (request, response) => {
    const name = `${request.get("authorization")} ${request.path} ${request.get("idempotency-key") || randomUUID()}`;
    const known = calls.get(name);
    if (known && !isDeepStrictEqual(known.body, request.body)) return response.sendStatus(422);
    if (known) return known.reply ? response.status(known.status).json(known.reply) : response.sendStatus(409);
    const call = { body: request.body };
    calls.set(name, call);
    const sent = await fetch(process.env.SINK_URL, { method: "POST", body: JSON.stringify(request.body) }).catch(
      () => {},
    );
    await sent?.arrayBuffer();
    Object.assign(call, { status: sent?.ok ? 201 : 502, reply: { id: randomUUID() } });
    response.status(call.status).json(call.reply);
  })
  .listen(process.env.PORT, "127.0.0.1");
