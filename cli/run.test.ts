import { readFileSync } from "node:fs";
import { expect } from "vitest";
import { catalogue } from "../spec/rules/catalogue.ts";
import { ONCEPROOF, test } from "../testing/machine.ts";
import { having, ruleOf } from "../testing/targets.ts";

/** On a busy machine, race rounds are repeated beyond the 36 rounds of 4 calls. */
function countRepeatedRaceRequests(report) {
  const [{ events, leftOut }] = ruleOf(report, "flight.race").scenarios;
  return events.filter(({ type }) => type === "exchange").length + leftOut.requests - 36 * 4;
}

test("with only a URL and credentials: partial, in at most 400 requests, and the same twice in a row and twice at once", async ({
  start,
  cli,
  folder,
}) => {
  const env = { ONCEPROOF_APP_ID: "4711", ONCEPROOF_APP_KEY: "a key of our own" };
  const { url } = await start(`exec ${ONCEPROOF} serve`, env);
  const runAs = async (out) => {
    expect((await cli(["run", url, "--out", out, "--seed", "7", "--strict"], { env })).code).toBe(0);
    return JSON.parse(readFileSync(`${folder}/${out}/report.json`, "utf8"));
  };
  const reports = [await runAs("1"), await runAs("2"), ...(await Promise.all([runAs("3"), runAs("4")]))];
  for (const report of reports) {
    expect(report).toMatchObject({ format: 1, verdict: "partial", seed: 7 });
    expect(report.requests - countRepeatedRaceRequests(report)).toBeLessThanOrEqual(400);
    expect(having(report, "pass")).toEqual(having(reports[0], "pass"));
  }
  const reasons = reports[0].rules.filter(({ status }) => status === "untested").map(({ reason }) => reason);
  expect(reasons.filter((reason) => !/`(sink|clock|audiences|apps)`/.test(reason))).toEqual([]);
  expect((await cli(["run", url, "--complete"], { env })).code).toBe(1);
});

test("a failure is a whole bug report, whose command fails the same way", async ({ cli }) => {
  const { code, stdout } = await cli(["run", "--fault", "stored-64", "--only", "key"]);
  expect([code, stdout]).toEqual([
    1,
    expect.stringMatching(
      /FAIL key.distinct\n.*Rule[\s\S]*Expected[\s\S]*Seen[\s\S]*\d ms +#1 [\s\S]*In production[\s\S]*Likely cause/,
    ),
  ]);
  const again = await cli(/Rerun: onceproof (.*)/.exec(stdout)[1].split(" "));
  expect([again.code, again.stdout.match(/^FAIL .*/gm)]).toEqual([1, ["FAIL key.distinct"]]);
});

test("`rules` lists every rule, in a contract's own terms", async ({ cli }) => {
  const { stdout } = await cli(["rules"]);
  expect(
    stdout
      .trim()
      .split("\n")
      .slice(1)
      .map((line) => line.split(/ +/, 2)),
  ).toEqual(catalogue().map(({ id, level }) => [id, level]));
  expect((await cli(["rules", "--contract", "acp"])).stdout).toMatch(/body.different .*idempotency_conflict/);
});

test.for([
  ["--help", 0],
  ["--version", 0],
  ["", 2],
  ["nonsense", 2],
  ["run --nonsense", 2],
  ["serve --fault none", 2],
  ["serve --store file", 2],
  ["payer queue", 2],
  ["verify none", 2],
])("`onceproof %s` exits %i", async ([words, code], { cli }) => {
  const result = await cli(words.split(" ").filter(Boolean));
  expect([result.code, result.output.includes("a bug in onceproof")]).toEqual([code, false]);
});
