import { constants } from "node:os";
import { type Command, InvalidArgumentError, Option } from "commander";
import type { DrainableServer, ServeOptions } from "../api/serve.ts";
import { DRAIN_SECONDS } from "../reference-server/drain.ts";
import { wholeNumber } from "./options.ts";
import { columns, complain, say } from "./print.ts";

function rateLimit(value: string): ServeOptions["rateLimit"] {
  const [, requests, seconds] = /^([1-9]\d*)\/([1-9]\d*)s?$/.exec(value) ?? [];
  if (value !== "off" && !requests) throw new InvalidArgumentError("Give requests/seconds, such as 600/60, or off.");
  return value !== "off" && { requests: Number(requests), seconds: Number(seconds) };
}

/** npm passes a Ctrl-C on to a program that has got it from the terminal too. That echo is no second signal. */
const ECHO_MS = 50;
const LEFT_UNDONE = {
  "cut-off":
    "Stopped before every send had ended. Those that were cut off are stored as unknown, and are not sent again. " +
    "Queued sends that had not begun go out after a restart with --store, and are lost without it.",
  unstored: 'Stopped before every reply was stored. Once their leases end, those keys answer "outcome unknown".',
};

function drainOnSignal(server: DrainableServer, seconds: number): void {
  let firstAt: number | undefined;
  const onSignal = async (signal: NodeJS.Signals): Promise<void> => {
    if (firstAt !== undefined) {
      if (performance.now() - firstAt > ECHO_MS) process.exit(128 + constants.signals[signal]);
      return;
    }
    firstAt = performance.now();
    setTimeout(say, 2 * ECHO_MS, `Waiting up to ${seconds} s for sends in flight. A second signal stops at once.`);
    const result = await server.drain(seconds);
    if (result !== "finished") complain(LEFT_UNDONE[result]);
    process.exit(result === "finished" ? 0 : 2);
  };
  process.on("SIGTERM", onSignal).on("SIGINT", onSignal);
}

async function action({
  drain,
  sink,
  listFaults,
  ...options
}: ServeOptions & { drain: number; sink?: string; listFaults?: boolean }): Promise<void> {
  const { DEMO_APPS, faults, serve } = await import("../api/serve.ts");
  if (listFaults) return say(columns(faults.map(({ name, rule, about }) => [name, rule, about])));

  const { ONCEPROOF_APP_ID: id = DEMO_APPS[0].id, ONCEPROOF_APP_KEY: key } = process.env;
  const apps = key ? [...DEMO_APPS, { id, key }] : DEMO_APPS;
  const onOutage = (reason: string): void => complain(`Cannot use Redis (${reason}). Calls that need it get 503.`);
  const server = await serve({ ...options, apps, sinkUrl: sink || undefined, onOutage });
  drainOnSignal(server, drain);
  say(`Listening on ${server.url}${options.fault ? `, with the fault ${options.fault}` : ""}`);
  say(`Demo apps: ${DEMO_APPS.map((app) => `${app.id} with the key ${app.key}`).join(", ")}`);
}

export function addServe(program: Command): void {
  program
    .command("serve")
    .summary("run the reference server")
    .description(
      "Runs the reference server on loopback. ONCEPROOF_APP_ID and ONCEPROOF_APP_KEY add an app to its demo ones.",
    )
    .addOption(
      new Option("--port <n>", "the port to listen on; 0 picks a free one")
        .env("PORT")
        .default(8080)
        .argParser(wholeNumber(0, 65_535)),
    )
    .option(
      "--contract <name>",
      "what the server promises: xulo (the default), generic, ietf, stripe, acp, payouts, webhook, or an OpenAPI file",
    )
    .option("--store <url>", "a redis:// URL; keys are kept in memory by default")
    .addOption(new Option("--sink <url>", "post each send to this URL, so that a run can count it").env("SINK_URL"))
    .option("--rate-limit <requests/seconds>", "each app's limit, or off; 1000/2 by default", rateLimit)
    .option("--drain <seconds>", "how long a shutdown waits for sends in flight", wholeNumber(0, 3600), DRAIN_SECONDS)
    .option("--controls", "let tests move the server's time, with POST /test/clock")
    .option("--fault <name>", "plant this bug in the server; see --list-faults")
    .option("--list-faults", "list the faults, each with the rule that catches it")
    .action(action);
}
