import Stripe from "stripe";

const { hostname, port } = new URL(process.env.ONCEPROOF_URL);

/** The official SDK, pointed at the drill's provider, with the drill's made-up key. */
export const stripe = new Stripe(process.env.ONCEPROOF_API_KEY, {
  host: hostname,
  port,
  protocol: "http",
  timeout: Number(process.env.ONCEPROOF_TIMEOUT_MS),
  // The queue retries.
  maxNetworkRetries: 0,
  telemetry: false,
});

export const transfer = ({ id, supplier, invoice, amount, currency }) =>
  stripe.transfers.create(
    { amount, currency: currency.toLowerCase(), destination: supplier, transfer_group: id, metadata: { invoice } },
    { idempotencyKey: `payout-${id}` },
  );
