// The success is stored before the charge. After a crash between the two, a retry gets a 201 for nothing.
import { chargeOnce, created, inTurn, replayOf, serve } from "../service.js";
import { find, free, pool, save } from "../stores/pg.js";

serve(
  inTurn(async (call) => {
    const record = await find(pool, call);
    if (record) return replayOf(record, call);
    const reply = await save(pool, call, created());
    await chargeOnce(call.order, () => free(pool, call));
    return reply;
  }),
);
