import { CLOCK, keysOf, NOW, PREFIX, SETTLE, UNLEASED_MS } from "./redis-scripts.ts";

/** A sorted set of job ids. The score is when a waiting job is due, or when a begun job's lease ends. */
export const QUEUE = `${PREFIX}queue`;
export const ENQUEUED_CHANNEL = `${PREFIX}enqueued`;

/** Short, because its expiry causes no send: it only sets the stats to `unknown`, which a live holder then corrects. */
export const JOB_LEASE_MS = 5000;

/** Returns the KEYS of the job scripts. The first three are those of SETTLE, and the rest are named in JOB_KEYS. */
export function getJobKeys(jobId: string, claimId?: string): string[] {
  const claimKeys = claimId === undefined ? [CLOCK, CLOCK, CLOCK] : keysOf(claimId);
  return [...claimKeys, `${PREFIX}job:${jobId}`, `${PREFIX}value:${jobId}`, QUEUE];
}

const JOB_KEYS = "local job, stats, queue = KEYS[4], KEYS[5], KEYS[6]";

/**
 * ARGV: the three of SETTLE (empty with no claim), job id, content, and "true" for a retry of this write.
 * A retry changes nothing once the claim is finished, and a delayed first write nothing once the stats exist.
 */
export const ENQUEUE_JOB = `${JOB_KEYS} ${NOW}
  if ARGV[6] == 'true' and redis.call('HGET', KEYS[1], 'token') ~= ARGV[1] then return end
  if redis.call('EXISTS', stats) == 1 then return end
  redis.call('HSET', job, 'content', ARGV[5], 'attempts', 0, 'at', string.format('%d', now))
  redis.call('SET', stats, 'queued')
  redis.call('ZADD', queue, now, ARGV[4])
  redis.call('PUBLISH', '${ENQUEUED_CHANNEL}', '')
  if ARGV[1] == '' then return end
  ${SETTLE}`;

/** Ends the script if the attempt (ARGV: job id, attemptCount, token) is outdated, or another has begun the job. */
const CHECK_ATTEMPT = `${JOB_KEYS}
  local attempts, token = unpack(redis.call('HMGET', job, 'attempts', 'token'))
  if attempts ~= ARGV[2] or (token and token ~= ARGV[3]) then return 0 end`;

/** Undoes what LOAD_JOB did, if it took the holder for dead. */
const RESTORE_JOB = `
  redis.call('PERSIST', job)
  redis.call('SET', stats, 'queued')`;

/** ARGV: those of CHECK_ATTEMPT. Returns 1 if the attempt holds the job. Repeating it renews the lease. */
export const BEGIN_JOB = `${CHECK_ATTEMPT} ${NOW}
  redis.call('HSET', job, 'token', ARGV[3])
  redis.call('ZADD', queue, now + ${JOB_LEASE_MS}, ARGV[1])
  ${RESTORE_JOB}
  return 1`;

/** ARGV: those of CHECK_ATTEMPT, and delayMs. The new count rejects a BEGIN_JOB of this attempt that arrives later. */
export const REQUEUE_JOB = `${CHECK_ATTEMPT} ${NOW}
  redis.call('HDEL', job, 'token')
  redis.call('HINCRBY', job, 'attempts', 1)
  redis.call('ZADD', queue, now + ARGV[4], ARGV[1])
  ${RESTORE_JOB}
  redis.call('PUBLISH', '${ENQUEUED_CHANNEL}', '')`;

/** ARGV: those of CHECK_ATTEMPT, the result, and keepMs. */
export const FINISH_JOB = `${CHECK_ATTEMPT}
  redis.call('DEL', job)
  redis.call('ZREM', queue, ARGV[1])
  redis.call('SET', stats, ARGV[4], 'PX', ARGV[5])`;

/** KEYS: the queue and the clock. ARGV: the most ids to return. */
export const LIST_DUE_JOBS = `${NOW}
  return redis.call('ZRANGEBYSCORE', KEYS[1], '-inf', now, 'LIMIT', 0, ARGV[1])`;

/**
 * ARGV: job id, keepMs. Returns the content, attemptCount and age of a waiting job that is due. A begun job whose lease
 * has ended leaves the queue as `unknown`. Its hash stays, so that a holder that was only disconnected can still end it.
 */
export const LOAD_JOB = `${JOB_KEYS} ${NOW}
  local dueAt = redis.call('ZSCORE', queue, ARGV[1])
  if not dueAt or tonumber(dueAt) > now then return end
  local content, attempts, at, token = unpack(redis.call('HMGET', job, 'content', 'attempts', 'at', 'token'))
  if content and not token then return { content, tonumber(attempts), now - at } end
  redis.call('ZREM', queue, ARGV[1])
  redis.call('PEXPIRE', job, ARGV[2])
  redis.call('SET', stats, 'unknown', 'PX', ARGV[2])`;

/**
 * ARGV: keepMs. Returns the stats. `queued` has a TTL only in formats 1 and 2, which stored no job: once the longest
 * send is over, nothing will update it.
 */
export const GET_STATUS = `${JOB_KEYS}
  local status, ttl = redis.call('GET', stats), redis.call('PTTL', stats)
  if status == 'queued' and ttl >= 0 and ARGV[1] - ttl >= ${UNLEASED_MS} then return 'unknown' end
  return status`;
