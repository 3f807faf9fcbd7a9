import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { onExit } from "signal-exit";
import { Problem, reasonOf } from "../../base/problem.ts";
import { tolerances } from "../config/tolerances.ts";
import { registerWithReaper, startReaper, TAG_VARIABLE } from "./process-reaper.ts";
import { type CommandIdentity, listProcesses } from "./process-table.ts";

const LOG_CHARACTERS = 32 * 1024;
const STDOUT_CHARACTERS = 16 * 1024 * 1024;

export interface Child extends CommandIdentity {
  /** Resolves when the command ends, with its exit code or else what ended it. */
  ended: Promise<number | string>;
  stdout(): string;
  /** The end of all that it printed, in whole lines. */
  log(): string;
  /** Kills its process group. Descendants outside that group run until `stopCommands`, or the end of this process. */
  kill(): Promise<void>;
  /** Asks it to end, and then kills what is left. */
  stop(by?: NodeJS.Signals): Promise<void>;
  /** Lets what it started outlive this process. */
  leave(): void;
}

export interface Launch {
  folder?: string;
  env: NodeJS.ProcessEnv;
  /** With a promise, the program waits for its input. */
  input?: string | Promise<string>;
}

/** `pid` is negative for a process group. */
function sendSignal(pid: number, name: NodeJS.Signals): void {
  try {
    process.kill(pid, name);
  } catch {
    // It has ended already.
  }
}

/** Starts a program in its own process group. Neither it nor a descendant outlives this process. A string is run by the shell. */
export function launch(command: string | string[], { folder, env, input }: Launch): Child {
  const [program = "", ...words] = typeof command === "string" ? ["/bin/sh", "-c", command] : command;
  const tag = randomUUID();
  startReaper();
  // Before the spawn, so that there is no moment at which the reaper would miss the child.
  const unregisterTag = registerWithReaper(`tag:${tag}`);
  const startedAtMs = performance.now();
  const child = spawn(program, words, { cwd: folder, env: { ...env, [TAG_VARIABLE]: tag }, detached: true });
  // It is cleared once the group is killed or left, since the system may then reuse the id.
  let groupId = child.pid;
  const unregisterGroup = groupId === undefined ? undefined : registerWithReaper(`group:${groupId}`);
  const signal = (name: NodeJS.Signals): void => {
    if (groupId !== undefined) sendSignal(-groupId, name);
  };
  // The reaper acts only after this process has ended, and other exit handlers need the group to be dead.
  const removeExitHandler = onExit(() => signal("SIGKILL"));
  const forget = (): void => {
    groupId = undefined;
    removeExitHandler();
    unregisterGroup?.();
  };

  let [stdout, log] = ["", ""];
  const keep = (text: string): void => {
    log += text;
    if (log.length > LOG_CHARACTERS) log = log.slice(-LOG_CHARACTERS / 2).replace(/^.*\n?/, "");
  };
  child.stderr.setEncoding("utf8").on("data", keep);
  child.stdout.setEncoding("utf8").on("data", (text: string) => {
    if (stdout.length < STDOUT_CHARACTERS) stdout += text;
    keep(text);
  });
  // A program is free to end without reading its input.
  child.stdin.on("error", () => {});
  void Promise.resolve(input).then((text) => child.stdin.end(text));

  const ended = new Promise<number | string>((resolve) => {
    child.on("error", (error) => resolve(reasonOf(error)));
    child.on("close", (code, name) => resolve(code ?? `${name}`));
    // What it left running may keep its output open, and then there is no "close".
    // After a stall of the event loop, the timer fires before the output is read, so one more poll of the pipes follows it.
    child.on("exit", (code, name) =>
      setTimeout(() => setImmediate(resolve, code ?? `${name}`), tolerances.outputMs).unref(),
    );
  });
  const kill = async (): Promise<void> => {
    signal("SIGKILL");
    await ended;
    forget();
    for (const stream of [child.stdout, child.stderr]) stream.destroy();
  };
  const stop = async (by: NodeJS.Signals = "SIGTERM"): Promise<void> => {
    signal(by);
    await Promise.race([ended, sleep(tolerances.graceMs, undefined, { ref: false })]);
    await kill();
  };
  const leave = (): void => {
    forget();
    unregisterTag();
    for (const stream of [child.stdout, child.stderr]) (stream as unknown as { unref(): void }).unref();
  };
  const getLog = (): string => log.trimEnd().split("\n").slice(-20).join("\n");
  return { pid: child.pid, tag, startedAtMs, ended, stdout: () => stdout, log: getLog, kill, stop, leave };
}

/** Stops `children`, and then their descendants outside their process groups: SIGTERM, and SIGKILL after `graceMs`. */
export async function stopCommands(children: Child[]): Promise<void> {
  await Promise.all(children.map((child) => child.stop()));
  const tags = new Set<string | undefined>(children.map(({ tag }) => tag));
  for (const signalName of ["SIGTERM", "SIGKILL"] as const) {
    const signalledPids = new Set<number>();
    for (const deadline = performance.now() + tolerances.graceMs; performance.now() < deadline; ) {
      const remaining = (await listProcesses()).filter(({ readTag }) => tags.has(readTag()));
      if (remaining.length === 0) return;
      for (const { pid } of remaining) {
        if (!signalledPids.has(pid)) sendSignal(pid, signalName);
        signalledPids.add(pid);
      }
      await sleep(tolerances.pollMs);
    }
  }
}

/** Waits for a child, and kills it if it takes longer than `limitMs`. Then the result is nothing. */
export async function endOf(child: Child, limitMs: number): Promise<number | string | undefined> {
  const end = await Promise.race([child.ended, sleep(limitMs, undefined, { ref: false })]);
  if (end === undefined) await child.kill();
  return end;
}

export function describeEnd(end: number | string): string {
  return typeof end === "number" ? `exited with code ${end}` : `ended (${end})`;
}

export interface Hook {
  /** Names the command in errors. */
  what: string;
  folder: string;
  env?: Record<string, string>;
  input?: string;
  isOutputSecret?: boolean;
  /** `grep -c` exits with 1 when its count is 0. */
  mayFindNothing?: boolean;
  /** Takes over the ended command, to stop its background processes later. Without it, they outlive this process. */
  adopt?(child: Child): void;
}

/** Runs one of the config's commands, and returns what it printed. */
export async function runCommand(
  command: string,
  { what, folder, env, input, isOutputSecret, mayFindNothing, adopt }: Hook,
): Promise<string> {
  const child = launch(command, { folder, env: { ...process.env, ...env }, input });
  const end = await endOf(child, tolerances.commandMs);
  if (adopt) adopt(child);
  else if (end !== undefined) child.leave();
  if (end === 0 || (mayFindNothing && end === 1 && child.log() === "0")) return child.stdout().trim();
  const how = end === undefined ? `did not end within ${tolerances.commandMs / 1000} s` : describeEnd(end);
  const log = isOutputSecret ? "Run it by hand to see why." : child.log();
  throw new Problem(`The ${what} ${how}.${log && `\n${log}`}`);
}
