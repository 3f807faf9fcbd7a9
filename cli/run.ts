import type { Command } from "commander";
import { type ReportFlags, wholeNumber, withReportFlags, withTargetFlags } from "./options.ts";

export interface RunFlags extends ReportFlags {
  config?: string;
  contract?: string;
  fault?: string;
  break?: string;
  seed?: number;
  planted?: string;
  thorough?: boolean;
  allowRemote?: boolean;
  dryRun?: boolean;
  suggest?: string;
}

export function addRun(program: Command): void {
  const command = program
    .command("run")
    .summary("test a server")
    .description(
      "Tests the server at URL, or the one in --config. With neither, it tests the bundled reference server. " +
        "Unless the config has `apps`, the credentials are ONCEPROOF_APP_ID and ONCEPROOF_APP_KEY.",
    )
    .argument("[url]", "the target's base URL")
    .option("--config <file>", "a YAML or JSON config")
    .option(
      "--contract <name>",
      "what the server promises: xulo (the default), generic, ietf, stripe, acp, payouts, webhook, or an OpenAPI file",
    );
  withTargetFlags(withReportFlags(command))
    .option("--seed <n>", "repeat the random choices of an earlier run", wholeNumber(-(2 ** 52), 2 ** 52))
    .option(
      "--break <fault@step>",
      "cause only this fault at this step of a call, such as crash@3; a failure's Rerun line names it",
    )
    .option("--dry-run", "show the plan, and send nothing")
    .option("--suggest <file>", "write what the target was seen to do as a contract; needs the generic contract")
    .option("--fault <name>", "plant a bug in the bundled server, to see a failure; `serve --list-faults` lists them")
    .action(async (url: string | undefined, flags: RunFlags) =>
      (await import("./run-action.ts")).runAction(url, flags),
    );
}
