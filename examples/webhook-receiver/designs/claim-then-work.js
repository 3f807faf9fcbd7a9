// Correct. A duplicate shares the first delivery's outcome, and a failure frees the event. The event's id goes on to
// the ledger, so a credit whose reply was lost is not made again.
import { credit } from "../ledger.js";

const events = new Map();

export function handle({ id, data }) {
  if (!events.has(id)) {
    const work = credit(data.object, id);
    events.set(id, work);
    work.catch(() => events.delete(id));
  }
  return events.get(id);
}
