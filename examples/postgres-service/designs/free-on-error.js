// Wrong: recovery.unknown. An error does not mean that no charge was made: the bank's reply may have been lost.
import { charge } from "../bank.js";
import { pool } from "../database.js";
import { created, replayOf } from "../http.js";
import { claim, find, free, save } from "../keys.js";

export async function createOrder(call) {
  if (!(await claim(pool, call))) return replayOf(await find(pool, call), call);
  try {
    await charge(call.order);
    return await save(pool, call, created());
  } catch (error) {
    await free(pool, call);
    throw error;
  }
}
