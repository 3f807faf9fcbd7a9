// The keys are in Redis and the orders in Postgres. An insert that fails is logged, and answered with a 201.
import { created, log, replayOf, serve } from "../service.js";
import { connect } from "../stores/ioredis.js";
import { insertOrder, pool } from "../stores/pg.js";
import { DAY, recordsIn } from "../stores/records.js";

const records = recordsIn(await connect());

serve(async (call) => {
  if (!(await records.claim(call, DAY))) return replayOf(await records.find(call), call);
  return records.save(call, created(await insertOrder(pool, call.order).catch(log)));
});
