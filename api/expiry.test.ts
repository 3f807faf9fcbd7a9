import { copyFileSync, readFileSync, writeFileSync } from "node:fs";
import { expect } from "vitest";
import { findLibfaketime } from "../runner/target/faketime.ts";
import { ONCEPROOF, ROOT, test } from "../testing/machine.ts";
import { findingsOf, ruleOf } from "../testing/targets.ts";
import { run } from "./run.ts";

const PLAIN = `${ROOT}examples/plain-server`;
const EXPIRY = {
  contract: "generic",
  override: { retention: { seconds: 86_400, bound: "exact" }, levels: { expiry: "must" } },
};
const statuses = (report) => ["expiry.kept", "expiry.freed"].map((id) => ruleOf(report, id).status);
const KEEPING = [
  ["24 h", 86_400, ["pass", "pass"]],
  ["1 h", 3600, ["fail", "untested"]],
  ["for ever", "Infinity", ["pass", "fail"]],
];

test.concurrent.for(KEEPING)(
  "faketime judges a server with no hooks that keeps keys %s",
  async ([, KEEP_SECONDS, expected], { needs, cli, folder }) => {
    needs("libfaketime", findLibfaketime() ?? "");
    await cli(["run", "--config", `${PLAIN}/faketime.yaml`, "--out", "."], { env: { KEEP_SECONDS } });
    const report = JSON.parse(readFileSync(`${folder}/report.json`, "utf8"));
    expect(statuses(report)).toEqual(expected);
    expect(findingsOf(report).join().includes("A store with a clock of its own")).toBe(expected[1] === "fail");
  },
);

test.concurrent("faketime leaves expiry untested where the clock is not seen to move", async ({ needs }) => {
  needs("libfaketime", findLibfaketime() ?? "");
  const report = await run({
    config: { start: `env -u LD_PRELOAD ${ONCEPROOF} serve`, clock: "faketime" },
    only: ["expiry"],
  });
  expect(statuses(report)).toEqual(["untested", "untested"]);
  expect(ruleOf(report, "expiry.freed").reason).toContain("Date header did not follow");
});

/** Moves Date.now of every process that loads it by the seconds in a file, as if that much time had gone by. */
const TIME_MACHINE = `const real = Date.now;
const shifted = () => real() + 1000 * require("node:fs").readFileSync(__dirname + "/offset", "utf8");
globalThis.Date = class extends Date { constructor(...given) { super(...(given.length ? given : [shifted()])); } static now = shifted; };`;

test.concurrent.for(KEEPING)(
  "--planted judges a server with no hooks that keeps keys %s",
  async ([, KEEP_SECONDS, expected], { start, file, cli, folder }) => {
    file("offset", "0");
    const env = { NODE_OPTIONS: `--require ${file("time.cjs", TIME_MACHINE)}`, KEEP_SECONDS };
    const { url } = await start(`exec node ${PLAIN}/server.js`, env);
    const runAt = async (minutes) => {
      file("offset", String(minutes * 60));
      await cli(
        ["run", url, "--config", `${PLAIN}/planted.yaml`, "--planted", "keys.json", "--only", "expiry", "--out", "."],
        { env },
      );
      return JSON.parse(readFileSync(`${folder}/report.json`, "utf8"));
    };

    const first = await runAt(0);
    expect(statuses(first)).toEqual(["untested", "untested"]);
    expect(ruleOf(first, "expiry.kept").reason).toMatch(/Run next at about .*Z, in 23 h 40 min/);
    expect(statuses(await runAt(20))).toEqual(["untested", "untested"]);
    expect(statuses(await runAt(23 * 60 + 40))).toEqual([expected[0], "untested"]);
    if (expected[0] === "fail") return;
    const last = await runAt(24 * 60 + 10);
    expect(statuses(last)).toEqual(expected);
    if (expected[1] === "pass") expect(last.notes.join()).toContain("kept at 23 h 50 min, free at 24 h 10 min");
    else expect(statuses(await runAt(24 * 60 + 11))[1]).toBe("fail");
  },
);

test.concurrent("a file of planted keys of format 1 opens whole, and keeps other targets' keys", async ({
  start,
  folder,
}) => {
  const planted = `${folder}/keys.json`;
  copyFileSync(`${ROOT}testing/stored/planted-1.json`, planted);
  const { beds } = JSON.parse(readFileSync(planted, "utf8"));
  const { url } = await start(`exec node ${PLAIN}/server.js`);
  await run({ config: { ...EXPIRY, url, apps: [{ key: "never-stored" }] }, planted, only: ["expiry"] });
  const text = readFileSync(planted, "utf8");
  expect(JSON.parse(text).beds).toEqual([
    ...beds,
    expect.objectContaining({ keys: [expect.anything(), expect.anything()] }),
  ]);
  expect(text).not.toContain("never-stored");

  writeFileSync(planted, text.slice(0, -20));
  await expect(run({ config: { ...EXPIRY, url }, planted })).rejects.toThrow("not valid JSON");
  expect(readFileSync(planted, "utf8")).toBe(text.slice(0, -20));
});
