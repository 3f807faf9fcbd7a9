import {
  encodeEntry,
  getIndexName,
  getLedgerName,
  type Ledger,
  type LedgerPayout,
  type PayoutStatus,
} from "../ledger.ts";
import { BACKLOG, type RedisCommands } from "./redis-commands.ts";
import { PREFIX } from "./redis-scripts.ts";

/** Far longer than a command can be delayed on its way to Redis. */
const TOMBSTONE_MS = 86_400_000;

/** KEYS: the ledger, the reference's index, and the call's pointer to its entry. */
function getPayoutKeys({ appId, reference, token }: LedgerPayout): string[] {
  const listKeys = [getLedgerName(appId), getIndexName(appId, reference)].map((name) => `${PREFIX}list:${name}`);
  return [...listKeys, `${PREFIX}payout:${token}`];
}

/** ARGV: the entry. Returns its position. Writes nothing if its call has already given up and left a tombstone. */
export const ADD_PAYOUT = `
  if redis.call('EXISTS', KEYS[3]) == 1 then return end
  local position = redis.call('RPUSH', KEYS[1], ARGV[1])
  redis.call('RPUSH', KEYS[2], position)
  redis.call('SET', KEYS[3], position)
  return position`;

/** ARGV: the final entry. It starts by deleting, so that a Redis that is out of memory accepts it. */
export const RESOLVE_PAYOUT = `
  local position = tonumber(redis.call('GET', KEYS[3]))
  redis.call('DEL', KEYS[3])
  if position then
    redis.call('LSET', KEYS[1], position - 1, ARGV[1])
  else
    redis.call('SET', KEYS[3], 'tombstone', 'PX', ${TOMBSTONE_MS})
  end`;

export function createRedisLedger({ runScript, tryWrite, writeWithRetry }: RedisCommands): Ledger {
  const resolvePayout = async (payout: LedgerPayout, status: PayoutStatus, backlogLimit?: number): Promise<void> => {
    const write = (): Promise<unknown> => runScript(RESOLVE_PAYOUT, getPayoutKeys(payout), encodeEntry(payout, status));
    await writeWithRetry(write, backlogLimit);
  };
  return {
    addPayout: (payout) =>
      tryWrite(
        () => runScript(ADD_PAYOUT, getPayoutKeys(payout), encodeEntry(payout, "unknown")) as Promise<number>,
        () => void resolvePayout(payout, "failed", BACKLOG / 2),
      ),
    resolvePayout,
  };
}
