// Wrong: a crash or an outage between the two statements leaves the event marked, and its credit is never made.
import { insertCredit, mark, pool } from "../database.js";

export async function handle(event) {
  if (await mark(pool, event)) await insertCredit(pool, event.data.object);
}
