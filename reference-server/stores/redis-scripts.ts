/** Every format so far shares these names. Under new ones, an upgraded server would find each used key free. */
export const PREFIX = "onceproof:1:";
export const CLOCK = `${PREFIX}clock`;
export const CHANNEL = `${PREFIX}settled`;

/** How long a holder may be silent before it is taken for dead. */
export const LEASE_MS = 30_000;
/** A claim of format 1 has no lease. Its holder is taken for dead once the longest send, 310 s, is well over. */
export const UNLEASED_MS = 360_000;

/** The KEYS of CLAIM, RENEW and SETTLE: the record, the clock and the lease. */
export const keysOf = (id: string): string[] => [`${PREFIX}key:${id}`, CLOCK, `${PREFIX}lease:${id}`];

// Redis runs a script as one atomic step. Time is Redis's own, so replicas whose clocks differ agree on every age.
export const NOW = `
  local time = redis.call('TIME')
  local now = time[1] * 1000 + math.floor(time[2] / 1000) + (redis.call('GET', KEYS[2]) or 0)`;

// A lease holds its own end as well as a TTL, so that it also runs out when the clock is moved.
const LEASE = `redis.call('SET', KEYS[3], string.format('%d', now + ${LEASE_MS}), 'PX', ${LEASE_MS})`;

// A Redis that is out of memory judges a script by its first write. CLAIM starts by adding, and so is refused before
// anything is sent. SETTLE starts by deleting, and so may store the reply of a send that has happened.

/**
 * ARGV: fingerprint, token, keepMs. Returns nothing if the claim was taken. Or else it returns the fingerprint, the
 * age, the reply, and the holder's token if its lease has run out.
 */
export const CLAIM = `${NOW}
  local fingerprint, at, reply, token, leased =
    unpack(redis.call('HMGET', KEYS[1], 'fingerprint', 'at', 'reply', 'token', 'leased'))
  if fingerprint and now - at < tonumber(ARGV[3]) then
    if reply then return { fingerprint, now - at, reply, false } end
    local leaseEnd = at + ${UNLEASED_MS}
    if leased then leaseEnd = tonumber(redis.call('GET', KEYS[3]) or 0) end
    return { fingerprint, now - at, false, now >= leaseEnd and token }
  end
  redis.call('HSET', KEYS[1], 'fingerprint', ARGV[1], 'token', ARGV[2], 'at', string.format('%d', now), 'leased', 1)
  if reply then redis.call('HDEL', KEYS[1], 'reply') end
  redis.call('PEXPIRE', KEYS[1], ARGV[3])
  ${LEASE}`;

/** ARGV: token. Returns 1 if the token still holds the key. A lease that ran out starts again: nobody took it over. */
export const RENEW = `${NOW}
  if redis.call('HGET', KEYS[1], 'token') ~= ARGV[1] then return 0 end
  ${LEASE}
  return 1`;

/** ARGV: token, id, and the reply or nothing. */
export const SETTLE = `
  if redis.call('HGET', KEYS[1], 'token') ~= ARGV[1] then return end
  if ARGV[3] then
    redis.call('HDEL', KEYS[1], 'token', 'leased')
    redis.call('HSET', KEYS[1], 'reply', ARGV[3])
  else
    redis.call('DEL', KEYS[1])
  end
  redis.call('DEL', KEYS[3])
  redis.call('PUBLISH', '${CHANNEL}', ARGV[2])`;

/** ARGV: windowMs. Returns the count, and the milliseconds left of the window. */
export const COUNT = `
  local count = redis.call('INCR', KEYS[1])
  if count == 1 then redis.call('PEXPIRE', KEYS[1], ARGV[1]) end
  return { count, redis.call('PTTL', KEYS[1]) }`;
