// All calls share one connection, so there are no transactions. There is no lease either: the bank gets the key.
import { readFileSync } from "node:fs";
import pg from "pg";
import { claim, find, save } from "../../../examples/postgres-service/keys.js";
import { charge, created, inTurn, replayOf, serve } from "../service.js";

const db = new pg.Pool({ connectionString: process.env.DATABASE_URL, max: 1, idleTimeoutMillis: 0 });
db.on("error", () => {}).on("connect", (client) => client.on("error", () => {}));
await db.query(readFileSync(new URL("../../../examples/postgres-service/schema.sql", import.meta.url), "utf8"));

serve(
  inTurn(async (call) => {
    await claim(db, call);
    const record = await find(db, call);
    if (record.reply || record.fingerprint !== call.fingerprint) return replayOf(record, call);
    await charge(call.order, call.key);
    return save(db, call, created());
  }),
);
