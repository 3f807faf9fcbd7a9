import { spawn } from "node:child_process";
import type { Socket } from "node:net";

/** Set to a unique value for each command. Descendants inherit it, also those that leave the command's process group. */
export const TAG_VARIABLE = "ONCEPROOF_PROCESS_TAG";

/** The `ps` option that appends each process's environment to its command line. */
export const PS_ENVIRONMENT_OPTION: string = process.platform === "darwin" ? "-E" : "e";

/**
 * Reads `add ENTRY` and `remove ENTRY` lines, where an entry is `group:ID` or `tag:VALUE`. The kernel closes its input
 * when this process ends, even by SIGKILL. It then kills the remaining entries. It searches for tags three times, since
 * a tagged process may fork during a search.
 */
const REAPER_SCRIPT = `trap '' HUP INT TERM
entries=' '
while read -r action entry; do
  case "$action $entries" in
    add*) entries="$entries$entry " ;;
    remove*" $entry "*) entries="\${entries%% $entry *} \${entries#* $entry }" ;;
  esac
done
set --
for entry in $entries; do
  case $entry in
    group:?*) kill -s KILL -- "-\${entry#group:}" ;;
    tag:?*) set -- "$@" -e "${TAG_VARIABLE}=\${entry#tag:}" ;;
  esac
done
[ $# -gt 0 ] || exit 0
for search in 1 2 3; do
  if [ -r /proc/self/environ ]; then pids=$(grep -lF "$@" /proc/[0-9]*/environ | cut -d/ -f3)
  else pids=$(ps ${PS_ENVIRONMENT_OPTION} -A -ww -o pid= -o command= | grep -F "$@" | awk '{ print $1 }'); fi
  [ -n "$pids" ] || break
  kill -s KILL $pids
done`;

let reaperInput: Socket | undefined;

/** Starts the one reaper of this process, unless it runs. Its own session keeps it out of a kill of our process group. */
export function startReaper(): void {
  if (reaperInput) return;
  const reaper = spawn("/bin/sh", ["-c", REAPER_SCRIPT], {
    cwd: "/",
    env: { PATH: `/usr/bin:/bin:${process.env.PATH}` },
    detached: true,
    stdio: ["pipe", "ignore", "ignore"],
  });
  // If no shell can be spawned, the command that follows fails too, and reports the cause.
  reaper.on("error", () => {}).unref();
  reaperInput = (reaper.stdin as Socket | null)?.on("error", () => {}).unref();
}

/** Has the reaper kill a process group or a tag's processes when this process ends. Returns a function that cancels that. */
export function registerWithReaper(entry: `group:${number}` | `tag:${string}`): () => void {
  reaperInput?.write(`add ${entry}\n`);
  return () => void reaperInput?.write(`remove ${entry}\n`);
}
