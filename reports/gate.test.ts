import { expect, test } from "vitest";
import { checkBaseline } from "./baseline.ts";
import { gate } from "./gate.ts";

const reportOf = (level, status) => ({ rules: [{ id: "r", level, status }] });

test.for([
  ["must", "fail", {}, 1],
  ["should", "fail", {}, 0],
  ["should", "fail", { strict: true }, 1],
  ["must", "untested", { strict: true }, 0],
  ["must", "untested", { complete: true }, 1],
  ["should", "untested", { strict: true, complete: true }, 0],
  ["must", "not-applicable", { complete: true }, 0],
])("a %s with the status %s under %j exits %i", ([level, status, options, code]) => {
  expect(gate(reportOf(level, status), options).gate.exitCode).toBe(code);
});

test.for([
  ["fail", "fail", undefined],
  ["pass", "fail", "new failure"],
  ["untested", "fail", "new failure"],
  ["fail", "pass", "stale"],
  ["pass", "untested", "now untested"],
  ["fail", "untested", "now untested"],
  ["pass", "not-applicable", "now untested"],
  ["untested", "untested", undefined],
  ["untested", "pass", undefined],
])("from %s to %s against a baseline: %s", ([before, now, why]) => {
  const { blockers } = gate(reportOf("must", now), { baseline: reportOf("must", before) }).gate;
  expect(blockers).toEqual(why ? [{ rule: "r", why: expect.stringContaining(why) }] : []);
});

test("a baseline is refused for another kind, contract or terms, and not for another release", () => {
  const run = { kind: "server", version: "1", contract: { name: "xulo", digest: "a" } };
  const check = (changes) => () => checkBaseline({ ...run, ...changes }, run);
  expect(check({ kind: "client" })).toThrow("client run");
  expect(check({ contract: { name: "acp", digest: "a" } })).toThrow("contract acp");
  expect(check({ contract: { name: "xulo", digest: "b" } })).toThrow("other terms");
  expect(check({ version: "0", contract: { name: "xulo", digest: "b" } })).not.toThrow();
});

const failing = (version, ...findings) => ({
  version,
  rules: [
    {
      id: "r",
      level: "must",
      status: "fail",
      scenarios: [{ title: "t", findings: findings.map(([expected, seen, harm]) => ({ expected, seen, harm })) }],
    },
  ],
});
const WRONG = ['repeat 1: 201 {"id":"a1"}', '200 {"id":"a1"}'];

test.for([
  ["the same reply with other ids", "2", [['repeat 3: 201 {"id":"b7"}', '200 {"id":"b7"}']], 0],
  ["another status", "2", [[WRONG[0], "500"]], 1],
  ["another request", "2", [WRONG, ["the items reordered: 422", "200"]], 1],
  ["a second send", "2", [WRONG, ["sends once under one key", "The call was sent again", "extra send"]], 1],
  ["other words, from another release", "3", [["the first reply", "200"]], 0],
  [
    "a second send, from another release",
    "3",
    [["sends once under one key", "The call was sent again", "extra send"]],
    1,
  ],
])("against a known failure, %s", ([, version, findings, code]) => {
  expect(gate(failing(version, ...findings), { baseline: failing("2", WRONG) }).gate.exitCode).toBe(code);
});
