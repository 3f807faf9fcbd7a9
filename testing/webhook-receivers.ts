import { verify } from "@octokit/webhooks-methods";
import express from "express";
import { Webhook } from "standardwebhooks";
import Stripe from "stripe";

export const SECRET = `whsec_${btoa("made up for these tests")}`;

/** Each scheme's verifier, from its owner. It returns the event's id, and throws unless that has the usual form. */
export const VERIFIERS = {
  stripe: ({ body, headers }, now) =>
    Stripe.webhooks
      .constructEvent(body, headers["stripe-signature"], SECRET, 300, undefined, now)
      .id.match(/^evt_[A-Za-z\d]{24}$/)[0],
  async github({ body, headers }) {
    const isValid = await verify(SECRET, `${body}`, headers["x-hub-signature-256"]);
    if (!isValid || !headers["x-github-event"]) throw new Error("not from GitHub");
    return headers["x-github-delivery"].match(/^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/)[0];
  },
  standard({ body, headers }) {
    new Webhook(SECRET).verify(body, headers);
    return headers["webhook-id"].match(/^msg_[A-Za-z\d]{24}$/)[0];
  },
};

/** `design` is given a way to credit an event, and makes a handler that returns a status. */
export function receiver(design, verifier = VERIFIERS.stripe, refusal = 400) {
  return (sinkUrl) => {
    const handle = design(async (event, key) => {
      const headers = key ? { "idempotency-key": key } : {};
      const reply = await fetch(sinkUrl, { method: "POST", headers, body: JSON.stringify(event.data.object) });
      if (!reply.ok) throw new Error(await reply.text());
    });
    return express().post("/webhook", express.raw({ type: "application/json" }), async (request, response) => {
      const id = await (async () => verifier(request))().catch(() => undefined);
      if (!id) return response.status(refusal).send("bad signature");
      const [status, text] = [await handle(id, JSON.parse(request.body), request).catch(() => 500)].flat();
      response.status(status).send(text);
    });
  };
}

/** Claims an event under each of its names, and frees them if the work fails. */
export const claiming =
  ({ first = 200, duplicate = first, inFlight = duplicate, namesOf = (id) => [id], frees = true } = {}) =>
  (credit) => {
    const states = new Map();
    return async (id, event, request) => {
      const names = namesOf(id, event, request);
      const known = names.map((name) => states.get(name)).find(Boolean);
      if (known) return known === "done" ? duplicate : inFlight;
      for (const name of names) states.set(name, "running");
      try {
        await credit(event, id);
      } catch (error) {
        for (const name of names) states.set(name, frees ? undefined : "done");
        throw error;
      }
      for (const name of names) states.set(name, "done");
      return first;
    };
  };

/** Acknowledges first, and makes up to this many tries at the work afterwards. */
export const queueing = (tries) => (credit) => {
  const seen = new Set();
  const work = (id, event, left) =>
    setTimeout(() => credit(event, id).catch(() => left > 1 && work(id, event, left - 1)), 50);
  return async (id, event) => {
    if (!seen.has(id)) work(id, event, tries);
    seen.add(id);
    return 202;
  };
};
