import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Server } from "node:net";
import { Problem, reasonOf } from "../../base/problem.ts";
import { type Dependency, relayUrl } from "../config/dependencies.ts";
import { tolerances } from "../config/tolerances.ts";
import { httpRelay } from "./http.ts";
import { Link } from "./link.ts";
import { Postgres } from "./postgres.ts";
import { Redis } from "./redis.ts";
import { RunKeys } from "./redis-keys.ts";
import type { Relay } from "./round-trip.ts";
import { createOversizeProblem, type OversizeListener } from "./size-limit.ts";
import { Switchboard } from "./switchboard.ts";
import { Turns } from "./turns.ts";

export interface OpenRelay extends Relay {
  /** Something has connected to it. */
  wasUsed(): boolean;
}

async function reach({ name, host, port }: Dependency): Promise<void> {
  const socket = connect({ host, port, timeout: tolerances.reachMs });
  socket.on("timeout", () => socket.destroy(new Error(`no answer in ${tolerances.reachMs / 1000} s`)));
  await once(socket, "connect").catch((error) => {
    throw new Problem(
      `The dependency ${name} cannot be reached at ${host}:${port}: ${reasonOf(error)}. ` +
        "Start it before the run, or correct its URL in `dependencies`.",
    );
  });
  socket.destroy();
}

function serverFor(
  dependency: Dependency,
  switchboard: Switchboard,
  keys: RunKeys | undefined,
  onOversize: OversizeListener,
): Server {
  const { kind, host, port } = dependency;
  if (kind === "http") return httpRelay(dependency, (socket) => switchboard.admit(socket), onOversize);
  return createServer({ allowHalfOpen: true, noDelay: true }, (socket) => {
    const line = switchboard.admit(socket);
    const protocol = keys ? new Redis(keys) : kind === "postgres" ? new Postgres() : new Turns();
    if (line) new Link(socket, connect({ host, port, noDelay: true }), protocol, line, onOversize);
  });
}

/** Checks that a dependency is there, and puts a relay in front of it. */
export async function openRelay(dependency: Dependency): Promise<OpenRelay> {
  const { name, kind, listen } = dependency;
  const switchboard = new Switchboard(name);
  const keys = kind === "redis" ? new RunKeys(dependency) : undefined;
  const failure = new AbortController();
  const server = serverFor(dependency, switchboard, keys, (direction) =>
    failure.abort(createOversizeProblem(name, direction)),
  );
  const close = async (): Promise<void> => {
    switchboard.takeDown();
    await Promise.all([new Promise((resolve) => server.close(resolve)), keys?.close()]);
  };
  try {
    await reach(dependency);
    await keys?.open();
    await once(server.listen(listen), "listening").catch((error) => {
      throw new Problem(
        `The relay for ${name} cannot listen on ${listen.host}:${listen.port}: ${reasonOf(error)}. ` +
          "Free that port, or set another `listen`.",
      );
    });
  } catch (error) {
    await close();
    throw error;
  }
  return {
    name,
    kind,
    url: relayUrl(dependency, (server.address() as AddressInfo).port),
    keys,
    failureSignal: failure.signal,
    intercept: (interceptor) => switchboard.intercept(interceptor),
    takeDown: () => switchboard.takeDown(),
    wasUsed: () => switchboard.connections > 0,
    close,
  };
}
