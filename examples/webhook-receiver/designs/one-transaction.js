// Correct. The event's id and its credit are committed together, or not at all.
import { insertCredit, mark, transaction } from "../database.js";

export const handle = (event) =>
  transaction(async (db) => {
    if (await mark(db, event)) await insertCredit(db, event.data.object);
  });
