import { readlinkSync } from "node:fs";
import { basename } from "node:path";
import { listListeners, type SocketHolder, selectReceivingListeners } from "./port-listeners.ts";
import {
  type CommandIdentity,
  isStartedSince,
  listProcesses,
  type ProcessInfo,
  readIfAccessible,
  selectCommandProcesses,
} from "./process-table.ts";

export type PortOwner =
  /** A process of the given commands. */
  | { kind: "started"; holder: SocketHolder }
  /** A process that the commands are shown not to have started. */
  | { kind: "foreign"; pid: number; programName: string }
  /** Not visible, or possibly listening on the commands' behalf. */
  | { kind: "unknown" };

/** Programs that have a server started outside their own process tree. */
const MANAGER_CLIENT = /^((docker|podman)(-compose)?|nerdctl|finch|systemctl|journalctl|supervisorctl|launchctl)$/;

/** Programs that publish a container's port. Lima and Colima use `ssh`. */
const PORT_FORWARDER =
  /^(docker-proxy|dockerd|com\.docker\..*|(rootlesskit|rootlessport|vpnkit|pasta).*|slirp4netns|conmon|gvproxy|OrbStack|limactl|ssh:?)$/;

/** The names of the program, and of its script if it is an interpreter. */
const getProgramNames = (info: ProcessInfo): string[] =>
  info
    .readArguments()
    .slice(0, 2)
    .map((path) => basename(path).replace(/ .*/s, ""));

const isProgram = (info: ProcessInfo, pattern: RegExp): boolean =>
  getProgramNames(info).some((name) => pattern.test(name));

/** A container on the host's network holds its socket itself, from another PID namespace. */
function isInContainer({ pid }: ProcessInfo): boolean {
  const namespace = readIfAccessible(() => readlinkSync(`/proc/${pid}/ns/pid`));
  return namespace !== undefined && namespace !== readIfAccessible(() => readlinkSync("/proc/self/ns/pid"));
}

/**
 * A daemon that overwrites its environment, as nginx does, keeps no link to the command that started it. It is in a
 * session that is newer than the command, and its parent is init, or the `systemd --user` that adopts orphans.
 */
function mayBeDaemon(info: ProcessInfo, processes: ProcessInfo[], command: CommandIdentity): boolean {
  const session = processes.filter(({ sessionId }) => sessionId === info.sessionId);
  if (!session.every((member) => isStartedSince(member, command))) return false;
  const parent = processes.find(({ pid }) => pid === info.parentPid);
  if (!parent || parent.pid === 1 || isProgram(parent, /^systemd$/)) return true;
  return mayBeDaemon(parent, processes, command);
}

/** Finds out whose process accepts connections to `address` and `port`. `commands` are in the order of their launch. */
export async function findPortOwner(address: string, port: number, commands: CommandIdentity[]): Promise<PortOwner> {
  const listeners = selectReceivingListeners(await listListeners(port), address);
  // Until process ids wrap around, a command's processes have ids from its own up, so most of the table need not be read.
  const recent = selectCommandProcesses(await listProcesses(commands.at(-1)?.pid), commands);
  const holders = listeners.map(({ findHolder }) => findHolder(recent.map(({ pid }) => pid)));
  if (holders[0] && holders.every(Boolean)) return { kind: "started", holder: holders[0] };

  const processes = await listProcesses();
  const started = selectCommandProcesses(processes, commands);
  const mayListenForCommands = (info: ProcessInfo): boolean =>
    isProgram(info, PORT_FORWARDER) ||
    isInContainer(info) ||
    started.some((candidate) => isProgram(candidate, MANAGER_CLIENT)) ||
    commands.slice(0, 1).some((command) => mayBeDaemon(info, processes, command));

  let owner: PortOwner = { kind: "unknown" };
  // With SO_REUSEPORT there are several, and each gets a share of the connections.
  for (const { findHolder } of listeners) {
    const holder = findHolder(started.map(({ pid }) => pid));
    if (holder) {
      owner = { kind: "started", holder };
      continue;
    }
    const otherPid = findHolder(processes.map(({ pid }) => pid))?.pid;
    const other = processes.find(({ pid }) => pid === otherPid);
    if (other && !mayListenForCommands(other)) {
      const programName = (getProgramNames(other)[0] ?? "").replace(/\p{C}/gu, "?");
      return { kind: "foreign", pid: other.pid, programName };
    }
  }
  return owner;
}
