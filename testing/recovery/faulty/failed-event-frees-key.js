// The keys are in Postgres. An event goes to Redis after the charge, and its failure undoes the claim.
import { chargeOnce, serve } from "../service.js";
import { connect } from "../stores/ioredis.js";
import { claim, free, pool, replayOrUnknown, save } from "../stores/pg.js";

const redis = await connect();

serve(async (call) => {
  if (!(await claim(pool, call))) return replayOrUnknown(pool, call);
  let reply;
  try {
    reply = await chargeOnce(call.order);
    await redis.publish("orders", JSON.stringify(reply.body));
  } catch (error) {
    await free(pool, call);
    throw error;
  }
  return save(pool, call, reply);
});
