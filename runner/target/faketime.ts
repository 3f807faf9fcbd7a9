import { existsSync, mkdtempSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { onExit } from "signal-exit";
import { Problem } from "../../base/problem.ts";
import { tolerances } from "../config/tolerances.ts";
import type { HttpClient } from "../http/client.ts";
import { reservePort } from "./port.ts";
import { StartedTarget } from "./started.ts";

const SHARED = "/dev/shm";

export const FAKETIME_NEEDS_LINUX =
  "The `faketime` clock works only on Linux, since it needs LD_PRELOAD. " +
  "Run onceproof in a Linux container, or move the clock with a command.";

export function findLibfaketime(): string | undefined {
  if (process.platform !== "linux") return undefined;
  const named = process.env.ONCEPROOF_LIBFAKETIME;
  if (named) return existsSync(named) ? named : undefined;
  const architectures = existsSync("/usr/lib")
    ? readdirSync("/usr/lib").filter((name) => name.includes("-linux-"))
    : [];
  return ["/usr/lib", "/usr/lib64", "/usr/local/lib", ...architectures.map((name) => `/usr/lib/${name}`)]
    .flatMap((folder) => [`${folder}/faketime/libfaketimeMT.so.1`, `${folder}/libfaketimeMT.so.1`])
    .find(existsSync);
}

/**
 * The first process that loads libfaketime makes files in /dev/shm, named for its id, and leaves them if it is killed.
 * This script notes its id and then becomes that process, so the files are known before they exist. If files with its
 * id are there already they are another's, and it starts again under a new id.
 */
const LAUNCHER = `for file in ${SHARED}/*faketime_*_$$; do
  if [ -e "$file" ]; then /bin/sh "$0" "$@"; exit; fi
done
echo $$ > "$0.pid"
LD_PRELOAD="$1" exec /bin/sh -c "$2"
`;

const quoted = (word: string): string => `'${word.replaceAll("'", "'\\''")}'`;

function removeSharedFiles(launcher: string): void {
  if (!existsSync(`${launcher}.pid`) || !existsSync(SHARED)) return;
  const ours = new RegExp(`^(sem\\.)?faketime_[a-z]+_${Number.parseInt(readFileSync(`${launcher}.pid`, "utf8"), 10)}$`);
  for (const name of readdirSync(SHARED)) if (ours.test(name)) rmSync(join(SHARED, name), { force: true });
}

export interface Faked {
  url: string;
  advance(seconds: number): Promise<void>;
  stop(): Promise<void>;
}

export function requireLibfaketime(): string {
  const library = findLibfaketime();
  if (library) return library;
  if (process.platform !== "linux") throw new Problem(FAKETIME_NEEDS_LINUX);
  throw new Problem("libfaketime is not installed. Install it, or set ONCEPROOF_LIBFAKETIME to its path.");
}

export interface Preloaded {
  /** A shell command that runs the given one under libfaketime. */
  command: string;
  scratch: string;
  /** Removes what the library leaves behind. Call it once the command has ended. */
  tidy(): void;
}

export function preloadFaketime(command: string): Preloaded {
  const library = requireLibfaketime();
  const scratch = mkdtempSync(join(tmpdir(), "onceproof-clock-"));
  const launcher = join(scratch, "launch");
  const tidy = (): void => {
    removeSharedFiles(launcher);
    rmSync(scratch, { recursive: true, force: true });
  };
  // Last, so that the command has been killed by then.
  const forget = onExit(tidy, { alwaysLast: true });
  writeFileSync(launcher, LAUNCHER);
  return {
    command: `exec /bin/sh ${[launcher, library, command].map(quoted).join(" ")}`,
    scratch,
    tidy() {
      tidy();
      forget();
    },
  };
}

/**
 * Runs one more instance of the target under libfaketime. It serves the expiry rules alone, because the library can
 * hang timed waits. A jump counts only once the instance's Date header shows it.
 */
export async function startFaked(
  command: string,
  like: string,
  folder: string,
  env: Record<string, string | undefined>,
  http: HttpClient,
): Promise<Faked> {
  const { command: launch, scratch, tidy } = preloadFaketime(command);
  const file = join(scratch, "offset");
  const setOffset = (seconds: number): void => {
    writeFileSync(`${file}.next`, `+${seconds}\n`);
    renameSync(`${file}.next`, file);
  };
  setOffset(0);

  const address = new URL(like);
  const { port, release } = await reservePort();
  address.port = String(port);
  const url = address.href.replace(/\/$/, "");
  const faking = {
    FAKETIME_TIMESTAMP_FILE: file,
    FAKETIME_NO_CACHE: "1",
    FAKETIME: undefined,
    FAKETIME_SHARED: undefined,
  };
  const target = new StartedTarget(launch, url, folder, { ...env, ...faking });
  const stop = (): Promise<void> => target.kill().then(tidy).finally(release);
  await target.start(tolerances.fakedStartMs).catch(async (error) => {
    await stop();
    throw error;
  });

  let offset = 0;
  const advance = async (seconds: number): Promise<void> => {
    offset += seconds;
    setOffset(offset);
    // Servers cache their Date header for up to a second.
    for (
      const deadline = performance.now() + tolerances.fakedDateMs;
      performance.now() < deadline;
      await sleep(tolerances.pollMs)
    ) {
      const probe = { method: "GET", url: `${url}/`, headers: {}, isFresh: true, timeoutMs: tolerances.fakedDateMs };
      const date = await http.send(probe).then(
        ({ headers }) => Date.parse(headers.date ?? ""),
        () => Number.NaN,
      );
      if (Math.abs((date - Date.now()) / 1000 - offset) < Math.min(seconds / 2, 30) + 1) return;
    }
    throw new Problem(
      "The target's Date header did not follow libfaketime, as with a static binary or one that sends no Date. " +
        "Set `clock` to a URL or a command, or use --planted.",
    );
  };
  return { url, advance, stop };
}
