import type { Client } from "./redis-client.ts";

/** How many writes may wait for Redis. Writes that undo an unconfirmed one get half, so they never crowd out a reply. */
export const BACKLOG = 20_000;

/** The Redis store's connection, as its queue and its ledger use it. A command that fails rejects with `StoreDown`. */
export interface RedisCommands {
  runCommand<T>(command: (redis: Client) => Promise<T>): Promise<T>;
  runScript(script: string, keys: string[], ...values: (string | number)[]): Promise<unknown>;
  /** Runs `write`. If it fails and may have been executed, `onUnconfirmed` is called before the error is rethrown. */
  tryWrite<T>(write: () => Promise<T>, onUnconfirmed: () => void): Promise<T>;
  /**
   * Resolves after the first try of the idempotent `write`, and retries it until it succeeds. Resolves to false if it
   * failed and was dropped, because `backlogLimit` writes wait already.
   */
  writeWithRetry(write: () => Promise<unknown>, backlogLimit?: number): Promise<boolean>;
}
