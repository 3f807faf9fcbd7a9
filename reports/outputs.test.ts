import { readdirSync, readFileSync } from "node:fs";
import { marked } from "marked";
import { expect } from "vitest";
import { reportFiles } from "../api/report-files.ts";
import { listen, serve } from "../api/serve.ts";
import { memoryStore } from "../reference-server/stores/memory.ts";
import { loadContract } from "../spec/load.ts";
import { test as base, exec, ROOT } from "../testing/machine.ts";
import { readBaseline } from "./baseline.ts";

const KEY = "sk/live+Very=Secret&1";
const HOSTILE =
  '\n::error::owned\n##[error]owned \x1b[2J\x00\x07\u202e]]></pre><script>window.owned=1</script><img src=x onerror="window.owned=1">[owned](http://owned.test) | `x`';

const test = base.extend({
  /** A run against a target that puts hostile text, and the caller's credentials, in each refusal and header. */
  async hostile({ keep, cli, folder }, use) {
    const echo = `${HOSTILE} ${encodeURIComponent(KEY)} ${KEY}`;
    const replace = (clean) => ({
      write: (reply, response) =>
        clean.write(
          {
            ...reply,
            headers: { ...reply.headers, "x-echo": `<script>${KEY}` },
            body: reply.status === 422 ? echo : reply.body,
          },
          response,
        ),
    });
    const { url } = await keep(
      listen({ spec: loadContract(), store: memoryStore(), apps: [{ id: "app-a", key: KEY }], replace }),
    );
    const env = {
      ONCEPROOF_APP_ID: "app-a",
      ONCEPROOF_APP_KEY: KEY,
      GITHUB_ACTIONS: "true",
      GITHUB_STEP_SUMMARY: `${folder}/summary.md`,
    };
    const result = await cli(["run", url, "--out", "out"], { env });
    await use({ ...result, read: (name) => readFileSync(`${folder}/out/${name}`, "utf8") });
  },
});

test("no output has a credential or a control character, even when the target echoes them", ({ hostile, folder }) => {
  expect(readdirSync(`${folder}/out`).sort()).toEqual(["junit.xml", "report.html", "report.json", "report.md"]);
  for (const text of [hostile.output, ...readdirSync(`${folder}/out`).map(hostile.read)]) {
    expect(text).toContain("owned");
    expect(text).not.toMatch(/Very(=|%3D)Secret/);
    expect(text.replace(/[\n\t]/g, "")).not.toMatch(/\p{Cc}/u);
  }
});

test("the only workflow commands are ours, one error for each rule that closes the gate", ({ hostile }) => {
  const { gate } = JSON.parse(hostile.read("report.json"));
  const commands = hostile.output.split("\n").filter((line) => /^\s*::|##\[/.test(line));
  expect(
    commands.filter((line) => !/^::(error|warning|notice) title=onceproof/.test(line) || /##\[|::error::/.test(line)),
  ).toEqual([]);
  expect([hostile.code, commands.filter((line) => line.startsWith("::error")).length]).toEqual([
    1,
    gate.blockers.length,
  ]);
});

test("report.md renders a target's text as text, and is the step summary too", ({ hostile, folder }) => {
  expect(marked.parse(hostile.read("report.md"))).not.toMatch(/<script|<img|<a |<code/);
  expect(readFileSync(`${folder}/summary.md`, "utf8")).toContain(hostile.read("report.md"));
});

test("junit.xml is well formed, and its counts agree with the gate", async ({ hostile, needs, folder }) => {
  const count = async (path) =>
    Number((await exec(needs("xmllint"), ["--xpath", path, `${folder}/out/junit.xml`])).stdout);
  const { gate, rules } = JSON.parse(hostile.read("report.json"));
  const paths = [
    "count(//testcase[@classname and @name])",
    "number(//testsuite/@tests)",
    "count(//failure)",
    "number(//testsuite/@failures)",
    "count(//skipped) - //testsuite/@skipped",
  ];
  expect(await Promise.all(paths.map(count))).toEqual([
    rules.length,
    rules.length,
    gate.blockers.length,
    gate.blockers.length,
    0,
  ]);
});

test("a baseline lets known failures through, and stops every change for the worse", async ({ keep, cli, folder }) => {
  const against = async (fault, ...flags) => cli(["run", (await keep(serve({ fault }))).url, ...flags]);
  expect((await against("limit-81", "--out", "base")).code).toBe(1);
  const baseline = ["--baseline", "base/report.json"];

  expect(await against("limit-81", ...baseline)).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("Known failures, from the baseline: key.length"),
  });
  expect(readFileSync(`${folder}/reports/latest/junit.xml`, "utf8")).not.toContain("<failure");
  expect(await against(undefined, ...baseline)).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/key.length: .*stale/),
  });
  expect(readFileSync(`${folder}/reports/latest/junit.xml`, "utf8")).toContain("<failure");
  expect(await against("range-A-z", ...baseline)).toMatchObject({
    code: 1,
    stdout: expect.stringContaining("key.charset: a new failure"),
  });
  expect((await against("limit-81", ...baseline, "--skip", "body")).code).toBe(0);
  expect(await cli(["run", "--contract", "acp", ...baseline])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("is for the contract xulo"),
  });
});

test("a second send is no known failure just because its rule had one", async ({ cli }) => {
  const runWith = (fault, ...flags) => cli(["run", "--fault", fault, "--only", "flight.timeout", ...flags]);
  await runWith("no-retry-after", "--out", "base");
  const [same, worse] = await Promise.all(
    ["no-retry-after", "waiter-takes-claim"].map((fault) =>
      runWith(fault, "--baseline", "base/report.json", "--out", fault),
    ),
  );
  expect([same.code, worse.code]).toEqual([0, 1]);
  expect(worse.stdout).toContain("flight.timeout: it fails in a way that the baseline does not have");
});

test("a baseline of 0.1.0 lets the same target through, with or without a count", async ({ cli, file, keep }) => {
  const stored = `${ROOT}testing/stored/certificate-1/report.json`;
  expect((await cli(["run", "--contract", "ietf", "--baseline", stored])).code).toBe(0);
  const { rules, ...head } = JSON.parse(readFileSync(stored, "utf8"));
  const uncounted = file("old.json", {
    ...head,
    capabilities: [],
    rules: rules.filter(({ id }) => id === "send.first"),
  });
  const { url } = await keep(serve({ contract: "ietf" }));
  expect((await cli(["run", url, "--contract", "ietf", "--baseline", uncounted])).code).toBe(0);
});

test("a report of format 1 is still a baseline, and is still written in every format", () => {
  const file = `${ROOT}testing/stored/certificate-1/report.json`;
  expect(readBaseline(file).rules).toContainEqual(expect.objectContaining({ id: "flight.race", status: "pass" }));
  expect(reportFiles(JSON.parse(readFileSync(file, "utf8")))["report.json"]).toBe(readFileSync(file, "utf8"));
});
