import type { Pool } from "pg";
import { Problem, reasonOf } from "../../base/problem.ts";
import { type Dependency, postgresFor } from "../config/dependencies.ts";
import { parsePostgresUrl } from "../config/postgres-url.ts";
import { tolerances } from "../config/tolerances.ts";

async function openPool({ url }: Dependency): Promise<Pool> {
  const { default: pg } = await import("pg");
  const pool = new pg.Pool({
    ...parsePostgresUrl(url),
    max: tolerances.sqlConnections,
    connectionTimeoutMillis: tolerances.commandMs,
    query_timeout: tolerances.commandMs,
  });
  // An idle connection that breaks is replaced.
  return pool.on("error", () => {});
}

/** Runs the config's own statements, directly and not through a relay. */
export class Sql {
  readonly #dependencies: Dependency[];
  readonly #pools = new Map<Dependency, Promise<Pool>>();

  constructor(dependencies: Dependency[]) {
    this.#dependencies = dependencies;
  }

  /** `value` is the statement's $1. */
  async run(
    setting: string,
    hook: { sql: string; on?: string },
    value: string | number,
  ): Promise<{ rows: unknown[][]; rowCount: number | null }> {
    const dependency = postgresFor(setting, hook, this.#dependencies);
    const pool = this.#pools.get(dependency) ?? openPool(dependency);
    this.#pools.set(dependency, pool);
    try {
      return await (await pool).query({ text: hook.sql, values: [value], rowMode: "array" });
    } catch (error) {
      throw new Problem(
        `\`${setting}.sql\` failed on ${dependency.name}: ${reasonOf(error)}. Check the statement, and that URL.`,
      );
    }
  }

  async close(): Promise<void> {
    await Promise.allSettled([...this.#pools.values()].map(async (pool) => (await pool).end()));
  }
}
