#!/usr/bin/env node
import { Command, CommanderError } from "commander";
import { version } from "../api/version.ts";
import { addCertify } from "./certify.ts";
import { addClient } from "./client.ts";
import { addInit } from "./init.ts";
import { addPayer } from "./payer.ts";
import { complain } from "./print.ts";
import { addRules } from "./rules.ts";
import { addRun } from "./run.ts";
import { addSdk } from "./sdk.ts";
import { addServe } from "./serve.ts";
import { addVerify } from "./verify.ts";

const NOTHING_JUDGED = 2;

function giveUp(error: unknown): void {
  if (error instanceof CommanderError) {
    process.exitCode = error.exitCode === 0 ? 0 : NOTHING_JUDGED;
    return;
  }
  // Exit code 1 means that a rule failed, so not even a bug of ours may end that way.
  const { name, message, stack } = error instanceof Error ? error : new Error(String(error));
  complain(name === "Problem" ? message : `This is a bug in onceproof.\n${stack}`);
  process.exit(NOTHING_JUDGED);
}

process.on("uncaughtException", giveUp);
// A reader such as `head` may leave early, which is no reason to stop a run or to change its exit code.
for (const stream of [process.stdout, process.stderr]) stream.on("error", () => {});
// A write past the limit on file size must fail as an error, which is cleaned up after, and not end the process.
process.on("SIGXFSZ", () => {});

const program = new Command("onceproof")
  .description("Shows whether an API with idempotency keys does its work once, and whether its clients can pay twice.")
  .version(version)
  .exitOverride()
  .enablePositionalOptions()
  .showSuggestionAfterError();

// Each command loads its code only when it runs, so that --help costs next to nothing.
for (const add of [addRun, addServe, addRules, addClient, addSdk, addPayer, addInit, addCertify, addVerify])
  add(program);
program.parseAsync().catch(giveUp);
