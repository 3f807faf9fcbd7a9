import { randomUUID } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import express from "express";
import { post } from "./orders-service.ts";

const UNKNOWN = { status: 502, body: { error: "The outcome is unknown." } };

/**
 * An API with a log-in, charges, refunds and deletes, whose ids count from 1. Each tells the sink what it did. Each option
 * is one choice that real teams make, and with none it is correct.
 */
export function shopService(sinkUrl, options = {}) {
  const {
    nameOf = (request, key) => `${request.user} ${key}`,
    fingerprint = ({ method, path, body }) => [method, path, body],
    newToken = () => randomUUID(),
    /** How many calls a token serves. */
    tokenLife = Number.POSITIVE_INFINITY,
    send = (content) => sinkUrl && post(sinkUrl, content),
    ignoresKeyOn,
    seen = [],
  } = options;
  const [sessions, records, charges, cards] = [new Map(), new Map(), [], []];
  let refunds = 0;

  const keyed = (operation, work) => async (request, response) => {
    const answer = ({ status, body }) => response.status(status).json(body);
    const key = operation === ignoresKeyOn ? undefined : request.get("idempotency-key");
    const name = nameOf(request, key || randomUUID());
    const known = records.get(name);
    if (known && !isDeepStrictEqual(known.asked, fingerprint(request))) return answer({ status: 422, body: {} });
    if (known) return answer(known.reply ?? { status: 409, body: { error: "This key is in progress." } });
    const record = { asked: fingerprint(request) };
    records.set(name, record);
    record.reply = await work(request).catch(() => UNKNOWN);
    answer(record.reply);
  };
  const own = (all, { params, user }) => (all[params.id - 1]?.user === user ? all[params.id - 1] : undefined);

  return express()
    .use(express.json(), (request, _response, next) => next(void seen.push(`${request.method} ${request.path}`)))
    .post("/login", ({ body: { user } }, response) => {
      if (!user) return response.status(400).json({ error: "user is required" });
      const token = newToken(user);
      sessions.set(token, { user, left: tokenLife });
      response
        .cookie("theme", "dark", { expires: new Date(2e12) })
        .cookie("sid", token)
        .json({ token, user: { name: user } });
    })
    .use((request, response, next) => {
      const session = sessions.get(request.get("authorization")?.slice(7) ?? request.get("cookie")?.slice(4));
      request.user = session?.user;
      return session && session.left-- > 0 ? next() : response.sendStatus(401);
    })
    .post(
      "/charges",
      keyed("charge", async ({ user, body: { amount, reference } }) => {
        if (!amount) return { status: 400, body: { error: "amount is required" } };
        const id = charges.push({ user, left: amount });
        await send({ type: "charge", id, amount, reference });
        return { status: 201, body: { id } };
      }),
    )
    .post(
      "/charges/:id/refunds",
      keyed("refund", async (request) => {
        const charge = own(charges, request);
        const { amount = charge?.left } = request.body;
        if (!(amount > 0 && amount <= charge?.left))
          return { status: 400, body: { error: `Charge ${request.params.id} has less left.` } };
        charge.left -= amount;
        const id = ++refunds;
        await send({ type: "refund", id: Number(request.params.id), refund: id, amount });
        return { status: 201, body: { id, charge: Number(request.params.id) } };
      }),
    )
    .post("/cards", ({ user }, response) => response.status(201).json({ id: cards.push({ user }) }))
    .delete(
      "/cards/:id",
      keyed("delete", async (request) => {
        const [card, id] = [own(cards, request), Number(request.params.id)];
        if (!card) return { status: 404, body: { error: `There is no card ${id}.` } };
        card.user = undefined;
        await send({ type: "delete", id });
        return { status: 200, body: { id, deleted: true } };
      }),
    )
    .use((error, _request, response, _next) => response.status(error.status ?? 500).json({ error: "Bad request." }));
}

const appOf = (user) => ({ vars: { user }, headers: { Authorization: "Bearer {{token}}" } });

export const OPERATIONS = {
  charge: { path: "/charges", body: { reference: "{{marker}}", amount: 100 } },
  refund: {
    before: [{ path: "/charges", body: { amount: 100 }, save: { charge: "/id" } }],
    path: "/charges/{{charge}}/refunds",
    marker: "{{charge}}",
  },
  delete: { before: [{ path: "/cards", save: { card: "/id" } }], method: "DELETE", path: "/cards/{{card}}" },
};

export const SHOP = {
  contract: "generic",
  apps: [appOf("tenant-a"), appOf("tenant-b")],
  setup: [{ path: "/login", body: { user: "{{user}}" }, save: { token: "/token" } }],
  operations: OPERATIONS,
};

/** A faulty service for the one rule that the reference server, which has no log-in, cannot fail. */
export const tokenScoped = {
  rule: "scope.token",
  options: { nameOf: (request, key) => `${request.get("authorization")} ${key}` },
};
