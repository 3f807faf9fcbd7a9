import { DEMO_APPS } from "../reference-server/apps.ts";
import type { Replacement } from "../reference-server/parts.ts";
import { CLOCK_PATH } from "../reference-server/server.ts";
import { memoryStore } from "../reference-server/stores/memory.ts";
import { specUnder } from "../runner/config/contract.ts";
import type { Config } from "../runner/config/schema.ts";
import type { Hooks } from "../runner/target/deployment.ts";
import { loadContract } from "../spec/load.ts";
import { listen } from "./serve.ts";

/** Enough for a run's own calls, and little enough to use up during the contract's wait. */
const RATE_LIMIT = { requests: 900, seconds: 5 };

/** The reference server in this process, with a config that turns every capability on. */
export function bundledTarget(given: Config, replace?: Replacement): { config: Config; start: Hooks["start"] } {
  const config: Config = {
    apps: DEMO_APPS,
    sink: "auto",
    clock: { url: CLOCK_PATH },
    rateLimit: RATE_LIMIT,
    audiences: { segment: { included_segments: ["qa"] }, tag: { filters: [{ field: "tag", key: "qa", value: "1" }] } },
    ...given,
  };
  const served = specUnder(config, loadContract(config.contract));
  return {
    config,
    start: (sinkUrl) =>
      listen({ spec: served, store: memoryStore(), rateLimit: config.rateLimit, sinkUrl, controls: true, replace }),
  };
}
