// The record outlives the lease. A record with no reply and no lease is a call that died, maybe after its charge.
import { chargeOnce, OUTCOME_UNKNOWN, replayOf, serve } from "../service.js";
import { DAY, LEASE, recordsIn } from "../stores/records.js";
import { connect } from "../stores/redis.js";

const CLAIM = `
  if redis.call("SET", KEYS[1], ARGV[1], "NX", "EX", ARGV[2]) then
    redis.call("SET", KEYS[2], "1", "EX", ARGV[3])
    return {}
  end
  return { redis.call("GET", KEYS[1]), redis.call("EXISTS", KEYS[2]) }`;

const redis = await connect();
const records = recordsIn(redis);

serve(async (call) => {
  const keys = [`key:${call.key}`, `lease:${call.key}`];
  const claim = JSON.stringify({ fingerprint: call.fingerprint });
  const [stored, leased] = await redis.eval(CLAIM, { keys, arguments: [claim, `${DAY}`, `${LEASE}`] });
  if (stored) return replayOf({ reply: leased ? undefined : OUTCOME_UNKNOWN, ...JSON.parse(stored) }, call);
  return records.save(call, await chargeOnce(call.order, () => redis.del(keys)));
});
