// The HTTP side of the tutorial's shop. The idempotency keys are handled in orders.js.
import express from "express";
import { createOrder } from "./orders.js";

const TENANTS = new Map([
  ["Bearer alpha-test-token", "alpha"],
  ["Bearer beta-test-token", "beta"],
]);

const isValid = ({ reference, amount, currency }) =>
  typeof reference === "string" && Number.isInteger(amount) && amount > 0 && ["EUR", "GBP"].includes(currency);

const app = express();

app.post("/orders", express.json({ limit: "1mb" }), async (request, response) => {
  const refuse = (status, error) => response.status(status).json({ error });
  const tenant = TENANTS.get(request.get("Authorization"));
  const key = request.get("Idempotency-Key");
  const { reference, amount, currency } = request.body ?? {};
  const order = { reference, amount, currency };

  if (!tenant) return refuse(401, "Unknown token.");
  if (!key || key.length > 255) return refuse(400, "Send an Idempotency-Key of at most 255 characters.");
  if (!isValid(order)) return refuse(400, "An order needs a reference, an amount and a currency.");

  try {
    const { status, body } = await createOrder(`${tenant}:${key}`, order);
    response.status(status).json(body);
  } catch (error) {
    console.error(error.message);
    refuse(503, "Try again with the same key.");
  }
});

app.listen(process.env.PORT ?? 4380, "127.0.0.1");
