import { randomUUID } from "node:crypto";

const TENANTS = ["Bearer tenant-a-token", "Bearer tenant-b-token"];

export const isKnown = (authorization) => TENANTS.includes(authorization);

/** The work that must happen once. Posting to the sink stands for calling a bank or a warehouse. */
export async function placeOrder(order) {
  const reply = await fetch(process.env.SINK_URL, { method: "POST", body: JSON.stringify(order) });
  await reply.arrayBuffer();
  if (!reply.ok) throw new Error("The order could not be placed.");
  return { id: randomUUID() };
}
