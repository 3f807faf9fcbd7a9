// Right, when the bank takes keys. Every attempt gives it the same one, so a retry may resume an unfinished call.
import { charge } from "../bank.js";
import { pool } from "../database.js";
import { created, replayOf } from "../http.js";
import { endLease, find, lease, save } from "../keys.js";

export async function createOrder(call) {
  if (!(await lease(pool, call))) return replayOf(await find(pool, call), call);
  try {
    await charge(call.order, call.key);
    return await save(pool, call, created());
  } catch (error) {
    // The row stays, so no other body can use a key that the bank may have seen.
    await endLease(pool, call);
    throw error;
  }
}
