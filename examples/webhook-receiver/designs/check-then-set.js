// Wrong: two deliveries that arrive together both find the event new.
import { credit } from "../ledger.js";

const done = new Set();

export async function handle({ id, data }) {
  if (done.has(id)) return;
  await credit(data.object);
  done.add(id);
}
