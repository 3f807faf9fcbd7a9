import { once } from "node:events";
import type { AddressInfo } from "node:net";
import { Problem, reasonOf } from "../base/problem.ts";
import { DEMO_APPS } from "../reference-server/apps.ts";
import { DRAIN_SECONDS, Drain, type Drained } from "../reference-server/drain.ts";
import { faults } from "../reference-server/faults/all.ts";
import type { Fault } from "../reference-server/faults/fault.ts";
import { createServer, type ServerOptions } from "../reference-server/server.ts";
import type { Store } from "../reference-server/store.ts";
import { memoryStore } from "../reference-server/stores/memory.ts";
import { loadContract } from "../spec/load.ts";

export { DEMO_APPS, faults };

export interface ServeOptions {
  /** A free one by default. */
  port?: number;
  /** A bundled name or an OpenAPI file. */
  contract?: string;
  /** A `redis://` URL. Keys are kept in memory by default. */
  store?: string;
  fault?: string;
  /** Adds the clock endpoint. */
  controls?: boolean;
  /** Where sends are posted. */
  sinkUrl?: string;
  rateLimit?: { requests: number; seconds: number } | false;
  /** The two demo apps by default. */
  apps?: { id: string; key: string }[];
  /** Hears each cause of a Redis outage once. */
  onOutage?(reason: string): void;
}

export interface RunningServer {
  url: string;
  /** Stops at once, whatever is under way. */
  stop(): Promise<void>;
}

export interface DrainableServer extends RunningServer {
  /** Takes no more calls, waits `seconds` (20 by default) for sends in flight and 2 more for the store, and stops. */
  drain(seconds?: number): Promise<Drained>;
}

export function findFault(name: string): Fault {
  const fault = faults.find((one) => one.name === name);
  if (!fault) throw new Problem(`There is no fault "${name}". \`onceproof serve --list-faults\` lists them.`);
  return fault;
}

async function openStore({ store, onOutage }: ServeOptions): Promise<Store> {
  if (store === undefined || store === "memory") return memoryStore();
  if (!/^rediss?:\/\//.test(store) || !URL.canParse(store)) {
    throw new Problem("--store takes a URL such as redis://127.0.0.1:6379.");
  }
  const { redisStore } = await import("../reference-server/stores/redis.ts");
  return redisStore(store, onOutage);
}

/** Puts a server on loopback. Stopping it closes its store. */
export async function listen(options: ServerOptions, port: number = 0): Promise<DrainableServer> {
  const drain = new Drain();
  const server = createServer({ ...options, drain });
  const stop = async (): Promise<void> => {
    await new Promise((closed) => server.close(closed).closeAllConnections());
    await options.store.close();
  };
  await once(server.listen(port, "127.0.0.1"), "listening").catch(async (error) => {
    await stop();
    throw new Problem(`Cannot listen on port ${port}: ${reasonOf(error)}. Choose another with --port.`);
  });
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    stop,
    async drain(seconds = DRAIN_SECONDS) {
      server.close();
      return drain.run(options.store, seconds * 1000).finally(stop);
    },
  };
}

/** Starts the reference server. */
export async function serve(options: ServeOptions = {}): Promise<DrainableServer> {
  const { port, controls, sinkUrl, rateLimit, apps = DEMO_APPS } = options;
  if (sinkUrl !== undefined && !(/^https?:\/\//i.test(sinkUrl) && URL.canParse(sinkUrl))) {
    throw new Problem("--sink takes a URL such as http://127.0.0.1:9090.");
  }
  const fault = options.fault === undefined ? undefined : findFault(options.fault);
  const spec = loadContract(options.contract ?? fault?.contract);
  return listen(
    { spec, store: await openStore(options), apps, rateLimit, sinkUrl, controls, replace: fault?.replace },
    port,
  );
}
