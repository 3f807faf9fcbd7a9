import { Problem } from "../../base/problem.ts";
import type { Dependency } from "../config/dependencies.ts";
import { openRelay } from "../relay/open.ts";
import type { RedisKeys, Relay } from "../relay/round-trip.ts";

/** The client's Redis during one drill. */
export interface DrillRedis {
  /** The relay's URL. */
  url: string;
  wasUsed(): boolean;
  intercept: Relay["intercept"];
  age(seconds: number): Promise<void>;
  /** Removes the keys that the client made, so that the next drill starts without them. */
  close(): Promise<{ hasOlderKeys: boolean }>;
}

/** The relay's messages speak of a config, which a drill has none of. */
const forFlag = (error: unknown): never => {
  throw error instanceof Problem ? new Problem(error.message.replace("in `dependencies`", "in --redis")) : error;
};

export async function openRedis(dependency: Dependency): Promise<DrillRedis> {
  const relay = await openRelay(dependency).catch(forFlag);
  const keys = relay.keys as RedisKeys;
  if (keys.monitorProblem) {
    await relay.close();
    forFlag(keys.monitorProblem);
  }
  const writtenKeyIds = new Set<string>();
  relay.intercept({
    onRequest({ writes }) {
      for (const keyId of writes) writtenKeyIds.add(keyId);
      return "pass";
    },
  });

  async function ageKeys(seconds: number): Promise<void> {
    relay.failureSignal.throwIfAborted();
    await keys.age(seconds);
  }

  async function removeKeys(): Promise<{ hasOlderKeys: boolean }> {
    await keys.expire(await keys.listOwnedKeys());
    relay.failureSignal.throwIfAborted();
    const unownedTtls = await keys.getUnownedTtls([...writtenKeyIds]);
    return { hasOlderKeys: unownedTtls.some((ttlMs) => ttlMs !== undefined) };
  }

  return {
    url: relay.url,
    wasUsed: relay.wasUsed,
    intercept: relay.intercept,
    age: (seconds) => ageKeys(seconds).catch(forFlag),
    close: () => removeKeys().catch(forFlag).finally(relay.close),
  };
}
