import { Problem, reasonOf } from "../../base/problem.ts";
import type { Dependency } from "../config/dependencies.ts";
import { formatKeyId, parseKeyId } from "./redis-commands.ts";
import { connectRedis, type RedisConnection } from "./redis-connection.ts";
import { MonitorSession, type TtlUpdate } from "./redis-session.ts";
import type { AgeResult, RedisKeys } from "./round-trip.ts";

/** Converts a PTTL response: Infinity for a key without an expiry, and undefined for a missing key. */
const convertTtl = (ttlMs: number): number | undefined =>
  ttlMs === -2 ? undefined : ttlMs === -1 ? Number.POSITIVE_INFINITY : ttlMs;

/** The keys that this run owns in one Redis, for lease expiry, `clock: redis` and `client --redis` alike. */
export class RunKeys implements RedisKeys {
  monitorProblem: Problem | undefined;
  readonly #dependency: Dependency;
  readonly #database: number;
  readonly #connections = new Map<number, Promise<RedisConnection>>();
  readonly #disownedKeyIds = new Set<string>();
  #session: Promise<MonitorSession> | undefined;
  #isClosed = false;

  constructor(dependency: Dependency) {
    this.#dependency = dependency;
    this.#database = Number(new URL(dependency.url).pathname.slice(1));
  }

  /** Throws unless Redis accepts this client. Sets `monitorProblem` if Redis refuses what ownership needs. */
  async open(): Promise<void> {
    await this.#explainFailure("run PTTL", () => this.#readTtls([formatKeyId(this.#database, "onceproof")]));
    await this.#getSession().catch((error) => {
      this.monitorProblem = new Problem(
        `onceproof cannot monitor the Redis of ${this.#dependency.name}, so it cannot tell which keys this run creates: ` +
          `${reasonOf(error)}. Allow MONITOR, PING and transactions for the user of its URL in \`dependencies\`.`,
      );
    });
  }

  /**
   * Collects the evidence that ownership needs, just before Redis gets a relayed command that may write `keyIds`.
   * `scriptDatabase` is set if the command runs a script. Never rejects: without evidence, a key is not owned.
   */
  async prepareCommand(keyIds: string[], scriptDatabase?: number): Promise<MonitorSession | undefined> {
    const session = await this.#getSession().catch(() => undefined);
    if (scriptDatabase !== undefined) await session?.listKeys(scriptDatabase).catch(() => {});
    await session?.probeKeys(keyIds);
    return session;
  }

  timesLeft(keyIds: string[]): Promise<(number | undefined)[]> {
    return this.#readTtlsByOwnership(keyIds, true);
  }

  getUnownedTtls(keyIds: string[]): Promise<(number | undefined)[]> {
    return this.#readTtlsByOwnership(keyIds, false);
  }

  async listOwnedKeys(): Promise<string[]> {
    const session = await this.#explainFailure("run PING", () => this.#getSynchronizedSession());
    return session?.ownership.listOwnedKeys() ?? [];
  }

  async expire(keyIds: string[]): Promise<void> {
    await this.#updateKeys(keyIds, () => 0);
  }

  async age(seconds: number): Promise<AgeResult> {
    const agedCount = await this.#updateKeys(await this.listOwnedKeys(), (ttlMs) =>
      ttlMs < 0 ? undefined : Math.max(0, Math.round(ttlMs - seconds * 1000)),
    );
    const skippedTtls = await this.getUnownedTtls([...this.#disownedKeyIds]);
    return { agedCount, skippedCount: skippedTtls.filter(Number.isFinite).length };
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    await Promise.allSettled([
      this.#session?.then(({ monitor }) => monitor.stop(new Error("the run has ended"))),
      ...[...this.#connections.values()].map(async (connection) => (await connection).close()),
    ]);
  }

  #updateKeys(keyIds: string[], update: TtlUpdate): Promise<number> {
    return this.#explainFailure("change a key's TTL", async () => {
      const session = await this.#getSynchronizedSession();
      return session?.updateOwnedKeys(keyIds, update) ?? 0;
    });
  }

  /** Returns the session once it reflects every command so far, or undefined if Redis refuses MONITOR. */
  async #getSynchronizedSession(): Promise<MonitorSession | undefined> {
    const session = this.monitorProblem ? undefined : await this.#getSession();
    await session?.synchronize();
    return session;
  }

  #readTtlsByOwnership(keyIds: string[], isOwned: boolean): Promise<(number | undefined)[]> {
    return this.#explainFailure("run PTTL", async () => {
      const ttls = await this.#readTtls(keyIds);
      const session = await this.#getSynchronizedSession();
      return keyIds.map((keyId, index) =>
        (session?.ownership.isOwned(keyId) ?? false) === isOwned ? ttls[index] : undefined,
      );
    });
  }

  #readTtls(keyIds: string[]): Promise<(number | undefined)[]> {
    return Promise.all(
      keyIds.map(async (keyId) => {
        const { database, key } = parseKeyId(keyId);
        return convertTtl(await (await this.#getConnection(database)).send("PTTL", key));
      }),
    );
  }

  async #explainFailure<Result>(action: string, run: () => Promise<Result>): Promise<Result> {
    try {
      return await run();
    } catch (error) {
      throw new Problem(
        `onceproof cannot ${action} on the Redis of ${this.#dependency.name}: ${reasonOf(error)}. ` +
          "Check its URL in `dependencies`.",
      );
    }
  }

  /** After a MONITOR connection is lost, the next session starts with no owned key. */
  async #getSession(): Promise<MonitorSession> {
    if (this.monitorProblem) throw this.monitorProblem;
    if (this.#isClosed) throw new Error("the run has ended");
    if (this.#session) return this.#session;
    const forgetSession = (): void => {
      if (this.#session === session) this.#session = undefined;
    };
    const session: Promise<MonitorSession> = MonitorSession.open({
      url: this.#dependency.url,
      database: this.#database,
      getConnection: (database) => this.#getConnection(database),
      onDisowned: (keyId) => this.#disownedKeyIds.add(keyId),
      onLoss: forgetSession,
    });
    session.catch(forgetSession);
    this.#session = session;
    return session;
  }

  async #getConnection(database: number): Promise<RedisConnection> {
    if (this.#isClosed) throw new Error("the run has ended");
    const existing = this.#connections.get(database);
    if (existing) return existing;
    const connecting = connectRedis(this.#dependency.url, database);
    this.#connections.set(database, connecting);
    const forgetConnection = (): void => {
      if (this.#connections.get(database) === connecting) this.#connections.delete(database);
    };
    connecting.catch(forgetConnection);
    const connection = await connecting;
    connection.onError(() => {
      forgetConnection();
      this.#session?.then(({ monitor }) => monitor.forgetConnection(connection.id)).catch(() => {});
    });
    return connection;
  }
}
