// Postgres decides. Redis holds only copies of finished replies, which never change, so it may fail at any time.
import { createOrder } from "../../../examples/postgres-service/designs/forwarded-key.js";
import { log, replayOf, serve } from "../service.js";
import { connect } from "../stores/ioredis.js";
import { recordsIn } from "../stores/records.js";

const cache = recordsIn(await connect({ commandTimeout: 500 }));

serve(async (call) => {
  const cached = await cache.find(call).catch(log);
  if (cached) return replayOf(cached, call);
  const reply = await createOrder(call);
  if (reply.status === 201) await cache.save(call, reply).catch(log);
  return reply;
});
