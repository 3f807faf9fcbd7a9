// Wrong: if the credit fails, the next delivery is acknowledged as a duplicate, and the credit is never made.
import { credit } from "../ledger.js";

const seen = new Set();

export async function handle({ id, data }) {
  if (seen.has(id)) return;
  seen.add(id);
  await credit(data.object);
}
