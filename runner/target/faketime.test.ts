import { existsSync, readdirSync, readFileSync } from "node:fs";
import { expect, vi } from "vitest";
import { prepare } from "../../api/prepare.ts";
import { test as base, ONCEPROOF } from "../../testing/machine.ts";
import { findLibfaketime, requireLibfaketime, startFaked } from "./faketime.ts";

/** Under libfaketime alone, writes down the names of the library's files, and then does `more`. */
const noting = (more = ":") =>
  `if [ -n "$FAKETIME_SHARED" ]; then echo "$FAKETIME_SHARED" > next; mv next 'the names'; ${more}; fi`;

const test = base.extend({
  /** The files that the last faked target made, and that are still there. */
  left({ needs, folder }, use) {
    needs("libfaketime", findLibfaketime() ?? "");
    return use(() => {
      const [semaphore, memory] = readFileSync(`${folder}/the names`, "utf8").replaceAll("/", "").trim().split(" ");
      return [`/dev/shm/sem.${semaphore}`, `/dev/shm/${memory}`].filter(existsSync);
    });
  },
});

test("stopping a faked target removes its shared files, and no other's", async ({ left, folder, keep }) => {
  const start = () => keep(startFaked(`${noting()}; exec ${ONCEPROOF} serve`, "http://127.0.0.1", folder, {}));
  await start();
  const others = left();
  const faked = await start();
  expect(left()).toHaveLength(2);
  await faked.stop();
  expect([left(), others.filter(existsSync).length]).toEqual([[], 2]);
});

test("a faked target that dies at its start leaves no shared files", async ({ left, folder }) => {
  await expect(startFaked(noting("exit 3"), "http://127.0.0.1", folder, {})).rejects.toThrow("exited with code 3");
  expect(left()).toEqual([]);
});

test.for(["SIGINT", "SIGTERM"])(
  "a run that gets %s leaves no faketime files",
  async (name, { left, cli, file, folder }) => {
    const config = file("config.json", { start: `${noting("sleep 15")}; ${ONCEPROOF} serve`, clock: "faketime" });
    const children = [];
    const ended = cli(["run", "--config", config, "--only", "expiry"], {
      env: { TMPDIR: folder },
      onStart: (child) => children.push(child),
    });
    await vi.waitFor(() => expect(left()).toHaveLength(2), 15_000).finally(() => children[0].kill(name));
    await ended;
    expect([left(), readdirSync(folder).filter((one) => one.startsWith("onceproof-clock"))]).toEqual([[], []]);
  },
);

base("on macOS, `faketime` is refused before the run as a Linux feature", async ({ onTestFinished }) => {
  const platform = vi.spyOn(process, "platform", "get").mockReturnValue("darwin");
  onTestFinished(() => platform.mockRestore());
  await expect(prepare({ config: { start: "true", clock: "faketime" } })).rejects.toThrow("works only on Linux");
  expect(requireLibfaketime).toThrow("works only on Linux");
  expect(findLibfaketime()).toBeUndefined();
});
