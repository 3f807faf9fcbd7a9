// A receiver of Stripe's events. DESIGN names the file in designs/ that handles them.
import express from "express";
import Stripe from "stripe";

const { handle } = await import(`./designs/${process.env.DESIGN ?? "claim-then-work"}.js`);
const secret = process.env.STRIPE_WEBHOOK_SECRET;

express()
  .post("/webhook", express.raw({ type: "application/json" }), async (request, response) => {
    let event;
    try {
      event = Stripe.webhooks.constructEvent(request.body, request.get("Stripe-Signature"), secret);
    } catch {
      return response.status(400).send("The signature is not valid.");
    }
    try {
      if (event.type === "payment_intent.succeeded") await handle(event);
      response.json({ received: true });
    } catch (error) {
      // Stripe delivers the event again after any reply but a 2xx.
      console.error(error.message);
      response.sendStatus(500);
    }
  })
  .listen(process.env.PORT, "127.0.0.1");
