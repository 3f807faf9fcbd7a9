import { createHash } from "node:crypto";

/** The bank refused the request with 429. After any other error, even a 500, it may have made the charge. */
export class NotCharged extends Error {}

/** The bank makes one charge for all the requests that carry the same `key`. With no BANK_URL, this only logs. */
export async function charge(order, key) {
  if (!process.env.BANK_URL) return console.log(`Would charge ${order.amount} ${order.currency}.`);

  // The bank takes keys of up to 255 characters, which a tenant's name and its caller's key may exceed together.
  const bankKey = key && createHash("sha256").update(key).digest("hex");
  const headers = { "Content-Type": "application/json", ...(bankKey && { "Idempotency-Key": bankKey }) };
  const reply = await fetch(process.env.BANK_URL, { method: "POST", headers, body: JSON.stringify(order) });
  await reply.arrayBuffer();
  if (reply.status === 429) throw new NotCharged("The bank made no charge.");
  if (!reply.ok) throw new Error(`The bank's gateway answered ${reply.status}.`);
}
