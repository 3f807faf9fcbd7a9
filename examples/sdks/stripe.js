import { eachCall, timeout, url } from "./calls.js";

const [name = "stripe", retries] = process.argv.slice(2);
const { default: Stripe } = await import(name);
const { hostname: host, port, protocol } = new URL(url);
const where = { host, port, protocol: protocol.replace(":", ""), timeout, telemetry: false };
const stripe = new Stripe("sk_test_made_up", { ...where, ...(retries && { maxNetworkRetries: Number(retries) }) });
await eachCall(({ marker, key }) => stripe.customers.create({ name: marker }, key && { idempotencyKey: key }));
