import type { Command } from "commander";
import { list, wholeNumber, withReportFlags } from "./options.ts";

export function addSdk(program: Command): void {
  const command = program
    .command("sdk")
    .summary("test the retries of an SDK")
    .description(
      "Tests the retries of any SDK. COMMAND is a small driver that you write. It reads JSON lines {marker, key?}, and " +
        "for each makes one create call to $ONCEPROOF_URL, with the marker in any text field, and with the key if " +
        "there is one. See docs/sdks.md.",
    )
    .argument("[command...]", "the driver, after --")
    .passThroughOptions()
    .option("--reply <file>", "the reply body that the SDK expects on success; {} by default")
    .option(
      "--key <name>",
      'where the SDK puts the key, as a header or a JSON pointer; by default any name with "idempoten" in it',
    )
    .option("--tls", "serve HTTPS, with a throw-away certificate that the driver is told to trust");
  withReportFlags(command)
    .option(
      "--env <name>",
      "pass this environment variable to the driver, which otherwise gets only PATH and HOME",
      list,
    )
    .option("--serial", "run one process of the driver at a time")
    .option(
      "--quiet-timeout <seconds>",
      "stop a driver after this long without a request; 30 by default",
      wholeNumber(1, 86_400),
    )
    .option(
      "--hold-timeout <seconds>",
      "hold a request this long for the SDK to time out; by default 15 before the reply and 6 in the middle of it",
      wholeNumber(1, 86_400),
    )
    .action(async (words, flags) => (await import("./sdk-action.ts")).sdkAction(words, flags));
}
