// A checkout that makes three calls with the official stripe SDK. Only its host is a setting.
// BUG=captures-again makes each replay capture the payment once more.
import { randomUUID } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import express from "express";
import Stripe from "stripe";

const { hostname: host, port } = new URL(process.env.SINK_URL);
const stripe = new Stripe("sk_test_made_up", { host, port, protocol: "http", telemetry: false, maxNetworkRetries: 0 });
const checkouts = new Map();

/** Each call's key follows from the checkout's id, so a second attempt repeats nothing at Stripe. */
async function pay({ id, order: { reference, amount } }) {
  const keyed = (step) => ({ idempotencyKey: `${id}-${step}` });
  const customer = await stripe.customers.create({ description: "A guest" }, keyed("customer"));
  const intent = await stripe.paymentIntents.create(
    { amount, currency: "eur", customer: customer.id, capture_method: "manual", metadata: { reference } },
    keyed("intent"),
  );
  await stripe.paymentIntents.capture(intent.id, {}, keyed("capture"));
  return { id, intent: intent.id };
}

express()
  .post("/checkouts", express.json(), async (request, response) => {
    const order = request.body;
    if (!order.reference) return response.status(400).json({ error: "reference is required." });
    const key = request.get("Idempotency-Key") || randomUUID();
    const checkout = checkouts.get(key) ?? { id: randomUUID(), order };
    checkouts.set(key, checkout);
    if (!isDeepStrictEqual(checkout.order, order))
      return response.status(422).json({ error: "This key has another order." });
    try {
      if (checkout.isPaid && process.env.BUG === "captures-again") {
        await stripe.paymentIntents.capture((await checkout.paying).intent);
      }
      checkout.paying ??= pay(checkout);
      response.status(201).json(await checkout.paying);
      checkout.isPaid = true;
    } catch (error) {
      console.error(error.message);
      checkout.paying = undefined;
      response.status(502).json({ error: "Try again with the same key." });
    }
  })
  .listen(process.env.PORT, "127.0.0.1");
