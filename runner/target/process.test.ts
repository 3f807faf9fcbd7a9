import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { expect, vi } from "vitest";
import { run } from "../../api/run.ts";
import { BIN, test as base, ONCEPROOF, ROOT } from "../../testing/machine.ts";
import { ruleOf } from "../../testing/targets.ts";
import { launch, runCommand, stopCommands } from "./process.ts";

const WAIT_TIMEOUT_MS = 90_000;

/** Starts a child, one with an empty environment and one in a new session, and writes their ids and its own to `pids`. */
const SPAWN_DESCENDANTS = `trap "" TERM HUP
sleep 120 & child=$!
env -i sleep 120 & untagged=$!
daemon=$("${process.execPath}" -p 'const c = child_process.spawn("sleep", ["120"], { detached: true, stdio: "ignore" }); c.unref(); String(c.pid)')
echo $$ $child $untagged $daemon > pids.$$; mv pids.$$ pids`;
const HANG = `${SPAWN_DESCENDANTS}; wait`;

const isRunning = (pid) => /^\s*[^Z\s]/.test(spawnSync("ps", ["-o", "state=", "-p", pid], { encoding: "utf8" }).stdout);
const expectAllEnded = (pids) => vi.waitFor(() => expect(pids.filter(isRunning)).toEqual([]), WAIT_TIMEOUT_MS);

const test = base.extend({
  readPids({ folder, needs }, use) {
    needs("ps");
    return use(async () => {
      await vi.waitUntil(() => existsSync(`${folder}/pids`), WAIT_TIMEOUT_MS);
      return readFileSync(`${folder}/pids`, "utf8").trim().split(" ");
    });
  },
  /** Runs Node until its command has written `pids`, kills its process group, and expects those processes to end. */
  expectCleanupAfterSigkill: ({ folder, keep, readPids }, use) =>
    use(async (args) => {
      const parent = spawn(process.execPath, args, { cwd: folder, detached: true, stdio: "ignore" });
      await keep({ stop: () => parent.kill("SIGKILL") });
      const pids = await readPids();
      expect(pids.filter(isRunning)).toHaveLength(4);
      process.kill(-parent.pid, "SIGKILL");
      await once(parent, "exit");
      await expectAllEnded(pids);
    }),
});

test.concurrent.for([
  ["`start`", { start: HANG }],
  [
    "a restarted target",
    { start: `if [ -e started ]; then ${HANG}; fi; : > started; ${ONCEPROOF} serve`, restart: true },
  ],
  ["a `restart` command", { start: `${ONCEPROOF} serve`, restart: { run: HANG } }],
  ["a key command", { start: `${ONCEPROOF} serve`, apps: [{ id: "a", key: { run: HANG } }] }],
])("SIGKILL of `run` ends the processes of %s", async ([, config], { file, expectCleanupAfterSigkill }) => {
  await expectCleanupAfterSigkill([BIN, "run", "--config", file("config.json", config), "--only", "durable.restart"]);
});

test.concurrent.for([
  ["client", "--step-timeout"],
  ["sdk", "--quiet-timeout"],
])(
  "SIGKILL of `%s` ends the driver's processes",
  async ([command, timeoutFlag], { file, expectCleanupAfterSigkill }) => {
    await expectCleanupAfterSigkill([BIN, command, timeoutFlag, "120", "--", "sh", file("driver.sh", HANG)]);
  },
);

test.concurrent("SIGKILL of a program that uses the library ends the target", async ({
  file,
  expectCleanupAfterSigkill,
}) => {
  const program = `import { run } from "${ROOT}dist/index.js"; await run(${JSON.stringify({ config: { start: HANG } })});`;
  await expectCleanupAfterSigkill([file("program.mjs", program)]);
});

test.concurrent("stopCommands ends a command's daemon, and no process of another command", async ({
  folder,
  keep,
  readPids,
}) => {
  const other = await keep(launch("exec sleep 120", { env: process.env }));
  const child = launch(SPAWN_DESCENDANTS, { folder, env: process.env });
  const pids = await readPids();
  await stopCommands([child]);
  await expectAllEnded(pids);
  expect(isRunning(String(other.pid))).toBe(true);
});

test.concurrent("a crash fault spares a daemon of `start`, such as its database", async ({ folder, readPids }) => {
  const child = launch(HANG, { folder, env: process.env });
  const pids = await readPids();
  expect(await child.kill().then(() => child.ended)).toBe("SIGKILL");
  await vi.waitFor(() => expect(pids.filter(isRunning)).toEqual(pids.slice(-1)), WAIT_TIMEOUT_MS);
  await stopCommands([child]);
});

const RESTART = `kill -9 $(cat pids); sleep 0.3; PORT=$(cat port) ${ONCEPROOF} serve > log 2>&1 & echo $! > pids`;
const SERVE = `echo $$ > pids; echo $PORT > port; exec ${ONCEPROOF} serve`;

test.concurrent("the server that a `restart` command puts in place of `start` ends with the run", async ({
  file,
  readPids,
}) => {
  const config = file("config.json", { start: SERVE, restart: { run: RESTART } });
  expect(ruleOf(await run({ config, only: ["durable.restart"] }), "durable.restart").status).toBe("fail");
  await expectAllEnded(await readPids());
});

test.concurrent("without `start`, the restarted server is the user's, and keeps running", async ({
  cli,
  file,
  keep,
  start,
  readPids,
}) => {
  const config = file("config.json", { url: (await start(SERVE)).url, restart: { run: RESTART } });
  const { code } = await cli(["run", "--config", config, "--only", "durable.restart"]);
  const [pid] = await readPids();
  await keep({ stop: () => process.kill(Number(pid), "SIGKILL") });
  expect([code, isRunning(pid)]).toEqual([1, true]);
});

test("a command's exit code and output are its own", async ({ folder }) => {
  const hook = { what: "test command", folder, input: "text" };
  expect(await runCommand("cat", hook)).toBe("text");
  await expect(runCommand("echo cause >&2; exit 3", hook)).rejects.toThrow("exited with code 3.\ncause");
});
