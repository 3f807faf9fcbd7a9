import pLimit from "p-limit";
import { tolerances } from "../config/tolerances.ts";
import { formatKeyId, parseKeyId } from "./redis-commands.ts";
import { connectRedis, type RedisConnection } from "./redis-connection.ts";
import { RedisMonitor } from "./redis-monitor.ts";
import { KeyOwnership } from "./redis-ownership.ts";

/** Returns a key's new TTL in ms from its current one, which is -1 without an expiry. 0 deletes; undefined keeps. */
export type TtlUpdate = (ttlMs: number) => number | undefined;

export interface SessionOptions {
  url: string;
  /** The database in the dependency's URL. */
  database: number;
  getConnection(database: number): Promise<RedisConnection>;
  /** Is called for a key that the run created and can no longer change. */
  onDisowned(keyId: string): void;
  onLoss(): void;
}

const MISSING_KEY_TTL = -2;

function groupByDatabase(keyIds: string[]): [number, string[]][] {
  const groups = new Map<number, string[]>();
  for (const keyId of keyIds) {
    const database = Number.parseInt(keyId, 10);
    const group = groups.get(database) ?? [];
    group.push(keyId);
    groups.set(database, group);
  }
  return [...groups];
}

/** Collects evidence of key ownership, and changes owned keys, for as long as one MONITOR connection lasts. */
export class MonitorSession {
  readonly monitor: RedisMonitor;
  readonly ownership: KeyOwnership;
  readonly #options: SessionOptions;
  readonly #pendingProbes = new Map<string, Promise<void>>();
  readonly #listings = new Map<number, Promise<void>>();
  /** WATCH is a state of the connection, so transactions must not overlap. */
  readonly #runExclusively = pLimit(1);

  static async open(options: SessionOptions): Promise<MonitorSession> {
    const session = new MonitorSession(await connectRedis(options.url, options.database), options);
    try {
      await session.monitor.start();
      await session.synchronize();
      // If an ACL denied MULTI, the PEXPIRE commands that are pipelined after it would run unconditionally.
      const connection = await options.getConnection(options.database);
      await Promise.all([connection.send("MULTI"), connection.send("EXEC")]);
    } catch (error) {
      session.monitor.stop(error);
      throw error;
    }
    return session;
  }

  private constructor(connection: RedisConnection, options: SessionOptions) {
    this.#options = options;
    this.ownership = new KeyOwnership(options.onDisowned);
    this.monitor = new RedisMonitor(connection, {
      onCommand: (command) => this.ownership.recordCommand(command),
      onLoss: () => {
        this.ownership.reset();
        options.onLoss();
      },
    });
  }

  /** Resolves once `ownership` reflects every command that Redis has executed so far. */
  async synchronize(): Promise<void> {
    await this.monitor.synchronize(await this.#options.getConnection(this.#options.database));
  }

  /** Finds out which of `keyIds` are absent, before a relayed command writes them. */
  async probeKeys(keyIds: string[]): Promise<void> {
    const isDue = (keyId: string): boolean =>
      keyId.length <= tolerances.redisKeyBytes && !this.#pendingProbes.has(keyId) && this.ownership.needsProbe(keyId);
    for (const [database, group] of groupByDatabase([...new Set(keyIds)].filter(isDue))) {
      const probe = this.#probeDatabase(database, group).finally(() => {
        for (const keyId of group) this.#pendingProbes.delete(keyId);
      });
      for (const keyId of group) this.#pendingProbes.set(keyId, probe);
    }
    await Promise.allSettled(new Set(keyIds.map((keyId) => this.#pendingProbes.get(keyId))));
  }

  /** Lists the keys of `database` once, before the first relayed script, which may write keys that it does not declare. */
  listKeys(database: number): Promise<void> {
    const listing = this.#listings.get(database) ?? this.#scanDatabase(database);
    this.#listings.set(database, listing);
    return listing;
  }

  /** Applies `update` to those of `keyIds` that the run owns, and returns how many keys it changed. */
  updateOwnedKeys(keyIds: string[], update: TtlUpdate): Promise<number> {
    return this.#runExclusively(async () => {
      let changedCount = 0;
      for (const [database, group] of groupByDatabase([...new Set(keyIds)])) {
        const connection = await this.#options.getConnection(database);
        for (let start = 0; start < group.length; start += tolerances.redisBatchKeys) {
          changedCount += await this.#updateBatch(
            connection,
            group.slice(start, start + tolerances.redisBatchKeys),
            update,
          );
        }
      }
      return changedCount;
    });
  }

  async #probeDatabase(database: number, keyIds: string[]): Promise<void> {
    const connection = await this.#options.getConnection(database);
    const [barrier, ...responses] = await Promise.allSettled([
      this.monitor.synchronize(connection, () => {
        for (const keyId of keyIds) this.ownership.beginProbe(keyId);
      }),
      ...keyIds.map((keyId) => connection.send("EXISTS", parseKeyId(keyId).key)),
    ]);
    for (const [index, keyId] of keyIds.entries()) {
      const response = responses[index];
      const isAbsent = barrier.status === "fulfilled" && response?.status === "fulfilled" && response.value === 0;
      this.ownership.endProbe(keyId, isAbsent);
    }
  }

  async #scanDatabase(database: number): Promise<void> {
    const connection = await this.#options.getConnection(database);
    if ((await connection.send("DBSIZE")) > tolerances.listedRedisKeys) return;
    await this.monitor.synchronize(connection, () => this.ownership.beginListing(database));
    const keyIds: string[] = [];
    let cursor = "0";
    do {
      const [nextCursor, keys] = await connection.send<[Buffer, Buffer[]]>("SCAN", cursor, "COUNT", "1000");
      for (const key of keys) keyIds.push(formatKeyId(database, key.toString("latin1")));
      cursor = nextCursor.toString();
    } while (cursor !== "0");
    this.ownership.endListing(database, keyIds);
  }

  /** A write to any key aborts the whole transaction, so an aborted batch is split until that key is retried alone. */
  async #updateBatch(connection: RedisConnection, keyIds: string[], update: TtlUpdate): Promise<number> {
    const attemptCount = keyIds.length === 1 ? tolerances.redisUpdateAttempts : 1;
    for (let attempt = 0; attempt < attemptCount; attempt++) {
      const changedCount = await this.#attemptUpdate(connection, keyIds, update);
      if (changedCount !== undefined) return changedCount;
    }
    if (keyIds.length === 1) {
      for (const keyId of keyIds) this.#options.onDisowned(keyId);
      return 0;
    }
    const middle = Math.ceil(keyIds.length / 2);
    const firstCount = await this.#updateBatch(connection, keyIds.slice(0, middle), update);
    return firstCount + (await this.#updateBatch(connection, keyIds.slice(middle), update));
  }

  /**
   * Returns the number of changed keys, or undefined if the transaction was aborted. Another client's write before the
   * WATCH has been reported by the time ownership is checked, and one after the WATCH aborts the EXEC.
   */
  async #attemptUpdate(connection: RedisConnection, keyIds: string[], update: TtlUpdate): Promise<number | undefined> {
    const candidates = keyIds.filter((keyId) => this.ownership.isOwned(keyId));
    if (candidates.length === 0) return 0;
    const keys = candidates.map((keyId) => parseKeyId(keyId).key);
    const [, ttls] = await Promise.all([
      connection.send("WATCH", ...keys),
      Promise.all(keys.map((key) => connection.send("PTTL", key))),
      this.monitor.synchronize(connection),
    ]);
    const changes = candidates.flatMap((keyId, index) => {
      const ttlMs = ttls[index] ?? MISSING_KEY_TTL;
      const newTtlMs = ttlMs !== MISSING_KEY_TTL && this.ownership.isOwned(keyId) ? update(ttlMs) : undefined;
      return newTtlMs === undefined ? [] : [{ key: parseKeyId(keyId).key, newTtlMs }];
    });
    const [, , results] = await Promise.all([
      connection.send("MULTI"),
      Promise.all(changes.map(({ key, newTtlMs }) => connection.send("PEXPIRE", key, String(newTtlMs)))),
      connection.send<number[] | null>("EXEC"),
    ]);
    return results?.filter(Boolean).length;
  }
}
