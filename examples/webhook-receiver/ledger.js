/** The ledger makes one credit for all the requests that carry the same `key`. */
export async function credit({ amount, metadata }, key) {
  const headers = { "Content-Type": "application/json", ...(key && { "Idempotency-Key": key }) };
  const body = JSON.stringify({ amount, reference: metadata.reference });
  const reply = await fetch(process.env.SINK_URL, { method: "POST", headers, body });
  await reply.arrayBuffer();
  if (!reply.ok) throw new Error(`The ledger answered ${reply.status}.`);
}
