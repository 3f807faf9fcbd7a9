import { mkdtempSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { StartedTarget } from "../runner/target/started.ts";
import { freePort } from "../testing/ports.ts";
import { startPostgres } from "../testing/postgres.ts";
import { SCRATCH } from "./measure.ts";

export async function withPostgres(use) {
  const postgres = await startPostgres();
  return use(postgres).finally(() => postgres.stop());
}

/** Calls `use` with a config file for a service, in a new folder, and gives the service empty stores meanwhile. */
export async function withConfig(postgres, { needs, config }, use) {
  const [folder, port] = [mkdtempSync(join(SCRATCH, "run-")), await freePort()];
  const command = 'exec redis-server --port $PORT --bind 127.0.0.1 --save ""';
  const redis = new StartedTarget(command, `http://127.0.0.1:${port}`, folder, {});
  try {
    if (needs.includes("redis")) await redis.start();
    const urls = {
      postgres: needs.includes("postgres") && (await postgres.newDatabase()),
      redis: `redis://127.0.0.1:${port}`,
    };
    writeFileSync(join(folder, "config.json"), JSON.stringify(config(urls)));
    return await use(join(folder, "config.json"));
  } finally {
    await redis.stop();
  }
}
