import { Problem } from "../../base/problem.ts";
import type { Settings } from "../config/settings.ts";
import { Caller } from "../http/caller.ts";
import type { HttpClient } from "../http/client.ts";
import type { OpenRelay } from "../relay/open.ts";
import type { Relay } from "../relay/round-trip.ts";
import { type Advance, clockHook } from "./clock.ts";
import { type Count, effectsHook } from "./effects.ts";
import { FAKETIME_NEEDS_LINUX, type Faked, startFaked } from "./faketime.ts";
import { type Reserved, reservePort } from "./port.ts";
import { PortGuardedClient } from "./port-guard.ts";
import { type Child, runCommand, stopCommands } from "./process.ts";
import { checkUsed } from "./relays.ts";
import { type Restart, restartStarted, restartWatched } from "./restart.ts";
import { Sink } from "./sink.ts";
import { serveSink } from "./sink-server.ts";
import { Sql } from "./sql.ts";
import { StartedTarget } from "./started.ts";

/** The config's hooks as plain functions, for a target in this process. */
export interface Hooks {
  /** Starts the target, given where it is to send. */
  start?(sinkUrl: string | undefined): Promise<{ url: string; stop(): Promise<void> }>;
  sink?: Sink;
  clock?: Advance;
  effects?: Count;
  /** Resolves once the target has lost all that a kill would lose, and serves again. */
  restart?(): unknown;
}

/** The target, running, with the means to watch and steer it. */
export interface Deployment {
  urls: [string, ...string[]];
  http: HttpClient;
  callers: [Caller, ...Caller[]];
  sink?: Sink;
  sinkUrl?: string;
  /** An operation's own way to count its sends. */
  effectsOf(settings: Settings): Count | undefined;
  advance?: Advance;
  startFaked?(): Promise<Faked>;
  restart?: Restart;
  /** The restart is a function in this process, which cannot be seen to do anything. */
  isRestartUnseen: boolean;
  /** One for each dependency. */
  relays: Relay[];
  /** Throws if the target has made no connection through one of the relays. */
  checkUsed(): void;
  /** Starts again each started target that has died, and says whether there was one. */
  revive?(): Promise<boolean>;
  /** The target was started by this run and still runs, so it may only not be ready yet. */
  isStarting(): boolean;
  /** How a started target died, if one has. */
  death(): string | undefined;
  /** What may explain a plain call that went wrong: the end of a started target's log, and what the sink was asked. */
  clues(): string[];
}

export function checkDeployment({ config, urls, isLocal }: Settings, hooks: Hooks): void {
  const { start, sink, clock, restart, tls } = config;
  const mistakes: [unknown, string][] = [
    [urls.length === 0 && !start && !hooks.start, "The config names no target. Set `url` or `start`."],
    [
      sink === "auto" && !start && !hooks.start,
      "`sink: auto` needs `start`, which tells the target the port. Or give the sink a URL.",
    ],
    [clock === "faketime" && !start, "`clock: faketime` needs `start`, to run the target under libfaketime."],
    [clock === "faketime" && process.platform !== "linux", FAKETIME_NEEDS_LINUX],
    [restart === true && !start, "`restart: true` needs `start`. Or give a command: `restart: { run: … }`."],
    [start && !isLocal, "`start` runs the target on this machine, so `url` must be loopback or left out."],
    [Boolean(tls?.cert) !== Boolean(tls?.key), "`tls.cert` and `tls.key` go together."],
  ];
  const mistake = mistakes.find(([isMade]) => isMade);
  if (mistake) throw new Problem(mistake[1]);
}

/** Brings up what the config asks for, runs `use`, and takes it all down again however that ends. */
export async function withDeployment<T>(
  settings: Settings,
  hooks: Hooks,
  use: (deployment: Deployment) => Promise<T>,
): Promise<T> {
  const { config, folder, apps } = settings;
  const http = new PortGuardedClient(config.tls, folder);
  const printKey = (command: string): Promise<string> =>
    runCommand(command, { what: "key command", folder, isOutputSecret: true });
  const callers = apps.slice(0, 2).map((app) => new Caller(app, settings, http, printKey)) as Deployment["callers"];
  const sql = new Sql(settings.dependencies);
  const relays: OpenRelay[] = [];
  const stops: (() => unknown)[] = [
    () => sql.close(),
    () => http.close(),
    ...callers.map(
      ({ pacer }) =>
        () =>
          pacer.close(),
    ),
  ];
  let reserved: Reserved | undefined;
  try {
    const sink = hooks.sink ?? (config.sink ? new Sink() : undefined);
    const sinkServer = sink && config.sink ? await serveSink(sink, config.sink, http) : undefined;
    if (sinkServer) stops.push(sinkServer.close);
    const env: Record<string, string> = sinkServer ? { SINK_URL: sinkServer.url } : {};
    for (const dependency of settings.dependencies) {
      const { openRelay } = await import("../relay/open.ts");
      const relay = await openRelay(dependency);
      relays.push(relay);
      env[relay.name] = relay.url;
    }

    const own = await hooks.start?.(sinkServer?.url);
    if (own) stops.push(own.stop);
    const given = own ? [own.url] : settings.urls;
    if (given.length === 0) reserved = await reservePort();
    const urls = (reserved ? [`http://127.0.0.1:${reserved.port}`] : given) as Deployment["urls"];
    const { start, restart } = config;
    const started = start ? urls.map((url) => new StartedTarget(start, url, folder, env)) : [];
    stops.push(...started.map((target) => () => target.stop()));
    const starts = await Promise.allSettled(started.map((target) => target.start()));
    for (const result of starts) if (result.status === "rejected") throw result.reason;

    http.guardedTargets = started;

    // A server that replaces a started one ends with the run. Without `start` it is the user's, and keeps running.
    const adopt = start ? (child: Child): void => void stops.push(() => stopCommands([child])) : undefined;
    // The user's own restart may replace the server by any means, so the port's owner is not checked from then on.
    const runOwnRestart = async (action: () => unknown): Promise<void> => {
      await Promise.all(http.guardedTargets.map((target) => target.checkPortOwner()));
      http.guardedTargets = [];
      await action();
    };
    const restartBy = (): Restart | undefined => {
      if (hooks.restart) return () => runOwnRestart(() => hooks.restart?.()).then(() => true);
      if (typeof restart !== "object") return restart ? restartStarted(started) : undefined;
      const hook = { what: "restart command", folder, env, adopt };
      return restartWatched(() => runOwnRestart(() => runCommand(restart.run, hook)), urls[0], http);
    };
    const reach = { target: urls[0], http, caller: callers[0] };
    return await use({
      urls,
      callers,
      http,
      sink,
      sinkUrl: sinkServer?.url,
      effectsOf: (own) => hooks.effects ?? effectsHook(own, reach, sql),
      advance: hooks.clock ?? clockHook(settings, reach, sql, relays),
      startFaked:
        start && config.clock === "faketime" ? () => startFaked(start, urls[0], folder, env, http) : undefined,
      restart: restartBy(),
      isRestartUnseen: hooks.restart !== undefined,
      relays,
      checkUsed: () => checkUsed(relays, Boolean(start)),
      revive: start
        ? async () => (await Promise.all(started.map((target) => target.revive()))).includes(true)
        : undefined,
      isStarting: () => started.length > 0 && started.every((target) => !target.death()),
      death: () => started.map((target) => target.death()).find(Boolean),
      clues: () => [
        ...started.flatMap((target) => (target.log() ? [`The end of the target's log:\n${target.log()}`] : [])),
        ...(sinkServer?.asked.length
          ? [
              [
                "The sink was last asked:",
                ...sinkServer.asked.map((line) => settings.secrets.excerpt(line, 240).replace(/\s+/g, " ")),
              ].join("\n  "),
            ]
          : []),
      ],
    }).finally(() => Promise.all(http.guardedTargets.map((target) => target.checkIsOwn())));
  } finally {
    await Promise.allSettled(stops.map((stop) => stop()));
    reserved?.release();
    // Last, so that a target can end its work in its stores.
    await Promise.allSettled(relays.map((relay) => relay.close()));
  }
}
