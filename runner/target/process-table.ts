import { execFile } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { uptime } from "node:os";
import { tolerances } from "../config/tolerances.ts";
import { PS_ENVIRONMENT_OPTION, TAG_VARIABLE } from "./process-reaper.ts";

export interface ProcessInfo {
  pid: number;
  parentPid: number;
  /** The process group's id where `ps` is the source, since macOS does not show session ids. */
  sessionId: number;
  /** On the scale of `performance.now()`. It is precise to 10 ms from /proc, and up to 1 s late from `ps`. */
  startedAtMs: number;
  readArguments(): string[];
  /** Returns the value of `TAG_VARIABLE`, or `undefined` if it is unset or the environment cannot be read. */
  readTag(): string | undefined;
}

/** What identifies the processes of one launched command. */
export interface CommandIdentity {
  /** Also the id of its session and its process group. It is `undefined` if the spawn failed. */
  pid: number | undefined;
  tag: string;
  startedAtMs: number;
}

/** /proc counts in USER_HZ, which is 100 on every architecture that Node supports. */
const PROC_TICKS_PER_SECOND = 100;
const convertTicksToMs = (ticks: number): number => (ticks * 1000) / PROC_TICKS_PER_SECOND;
const TAG_PATTERN = new RegExp(`(?:^|[\\0 ])${TAG_VARIABLE}=([\\w-]+)`);

/** Returns `undefined` if `read` fails, as it does for a process that has exited or belongs to another user. */
export function readIfAccessible<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

/** Returns the standard output of a system tool, which is empty if the tool is missing or finds nothing. */
export function readToolOutput(program: string, args: string[]): Promise<string> {
  const options = { timeout: tolerances.processListMs, maxBuffer: Number.POSITIVE_INFINITY };
  return new Promise((resolve) => execFile(program, args, options, (_error, stdout) => resolve(stdout)));
}

function listProcessesFromProc(minimumPid: number): ProcessInfo[] {
  const bootedAtMs = performance.now() - uptime() * 1000;
  const names = readIfAccessible(() => readdirSync("/proc")) ?? [];
  return names
    .filter((name) => Number(name) >= minimumPid)
    .flatMap((name) => {
      const readEntry = (file: string): string =>
        readIfAccessible(() => readFileSync(`/proc/${name}/${file}`, "utf8")) ?? "";
      const stat = readEntry("stat");
      // The fields from the third on, as in proc_pid_stat(5). The second is the name, which may contain any character.
      const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
      if (stat === "" || fields[0] === "Z") return [];
      return {
        pid: Number(name),
        parentPid: Number(fields[1]),
        sessionId: Number(fields[3]),
        startedAtMs: bootedAtMs + convertTicksToMs(Number(fields[19])),
        readArguments: () => readEntry("cmdline").split("\0"),
        readTag: () => TAG_PATTERN.exec(readEntry("environ"))?.[1],
      };
    });
}

/** Parses the `[[days-]hours:]minutes:seconds` of `ps -o etime`. */
function parseElapsedMs(elapsed: string): number {
  const [seconds = 0, minutes = 0, hours = 0, days = 0] = elapsed.split(/[-:]/).map(Number).reverse();
  return (((days * 24 + hours) * 60 + minutes) * 60 + seconds) * 1000;
}

export async function listProcessesFromPs(): Promise<ProcessInfo[]> {
  const columns = ["pid", "ppid", "pgid", "state", "etime", "command"].flatMap((name) => ["-o", `${name}=`]);
  const output = await readToolOutput("ps", [PS_ENVIRONMENT_OPTION, "-A", "-ww", ...columns]);
  const rows = output.matchAll(/^ *(\d+) +(\d+) +(\d+) +[^Z\s]\S* +([\d:-]+) +(.*)$/gm);
  return [...rows].map(([, pid, parentPid, groupId, elapsed = "", command = ""]) => ({
    pid: Number(pid),
    parentPid: Number(parentPid),
    sessionId: Number(groupId),
    startedAtMs: performance.now() - parseElapsedMs(elapsed),
    readArguments: () => command.replace(/ \w+=.*/, "").split(" "),
    readTag: () => TAG_PATTERN.exec(command)?.[1],
  }));
}

/** Lists the running processes, without zombies. On Linux, those below `minimumPid` are skipped to save time. */
export async function listProcesses(minimumPid: number = 1): Promise<ProcessInfo[]> {
  return process.platform === "linux" ? listProcessesFromProc(minimumPid) : listProcessesFromPs();
}

/** Whether `candidate` was started no earlier than `command`, within the precision of `ProcessInfo.startedAtMs`. */
export const isStartedSince = (candidate: ProcessInfo, command: CommandIdentity): boolean =>
  candidate.startedAtMs >= command.startedAtMs - convertTicksToMs(3);

/** Returns the processes that are in the session of one of `commands` or have its tag, and their descendants. */
export function selectCommandProcesses(processes: ProcessInfo[], commands: CommandIdentity[]): ProcessInfo[] {
  const sessionIds = new Set(commands.map(({ pid }) => pid));
  const tags = new Set<string | undefined>(commands.map(({ tag }) => tag));
  const selected = new Set(processes.filter((info) => sessionIds.has(info.sessionId) || tags.has(info.readTag())));
  for (const parent of selected) {
    for (const child of processes) if (child.parentPid === parent.pid) selected.add(child);
  }
  return [...selected];
}
