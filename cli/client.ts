import type { Command } from "commander";
import { list, wholeNumber, withReportFlags } from "./options.ts";

export function addClient(program: Command): void {
  const command = program
    .command("client")
    .summary("test a client")
    .description(
      "Tests code that makes payments, against a mock provider that fails on purpose. COMMAND is run with one more argument: send, replay, reconcile or queue. See docs/clients.md.",
    )
    .argument("[command...]", "the client, after --; the reference client by default")
    .passThroughOptions();
  withReportFlags(command)
    .option(
      "--env <name>",
      "pass this environment variable to the client, which otherwise gets only PATH and HOME",
      list,
    )
    .option(
      "--provider <name>",
      "the API that the client calls: payouts (the default), stripe, or the path of a module",
    )
    .option("--clock <how>", "how to move the client's clock if it ignores ONCEPROOF_NOW: faketime, or a command")
    .option(
      "--redis <url>",
      "the client's Redis, passed on as REDIS_URL; its TTLs then run out as the drills skip time",
    )
    .option("--allow-remote", "allow a Redis that is not loopback")
    .option("--serial", "run one drill at a time")
    .option("--step-timeout <seconds>", "stop a step after this long; 30 by default", wholeNumber(1, 86_400))
    .option("--fault <name>", "plant a bug in the reference client, such as blind-replay")
    .action(async (words, flags) => (await import("./client-action.ts")).clientAction(words, flags));
}
