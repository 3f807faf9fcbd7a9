// Keys in Redis, through either client.
export const DAY = 86_400;
export const LEASE = 300;

const recordOf = ({ fingerprint }, reply) => JSON.stringify({ fingerprint, reply });

export function recordsIn(redis) {
  const send = (...words) => (redis.call ? redis.call(...words) : redis.sendCommand(words.map(String)));
  return {
    find: async (call) => JSON.parse(await send("GET", `key:${call.key}`)),
    claim: async (call, seconds) =>
      (await send("SET", `key:${call.key}`, recordOf(call), "NX", "EX", seconds)) !== null,
    free: (call) => send("DEL", `key:${call.key}`),
    async save(call, reply) {
      await send("SET", `key:${call.key}`, recordOf(call, reply), "EX", DAY);
      return reply;
    },
  };
}
