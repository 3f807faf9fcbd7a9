import { find } from "../../../examples/postgres-service/keys.js";
import { OUTCOME_UNKNOWN, replayOf } from "../service.js";

export * from "../../../examples/postgres-service/database.js";
export * from "../../../examples/postgres-service/keys.js";

/** The reply to a repeat where no claim is taken over: one that outlives its lease has an unknown outcome. */
export async function replayOrUnknown(db, call) {
  const record = await find(db, call);
  return replayOf(record?.abandoned ? { ...record, reply: record.reply ?? OUTCOME_UNKNOWN } : record, call);
}
