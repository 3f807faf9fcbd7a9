import { expect, test } from "vitest";
import { gate } from "./gate.ts";
import { markdown } from "./markdown.ts";
import { text } from "./text.ts";

const rule = (id, status = "pass", fields = {}) => ({
  id,
  status,
  level: "must",
  statement: "does it",
  scenarios: [],
  ...fields,
});
const moment = (label) => ({ type: "moment", at: 0, label, isFault: label.startsWith("FAULT") });
const scenario = (title, expected = "a replay", events = [moment(`timeline of ${title}`)]) => ({
  title,
  status: "fail",
  findings: [
    { expected, seen: "something else", exchanges: [], harm: /^sends/.test(expected) ? "extra send" : undefined },
  ],
  events,
});
const failed = (id, fields = {}) =>
  rule(id, "fail", {
    scenarios: [scenario(id)],
    advice: { cost: "Money.", cause: `The cause of ${id}.`, rerun: `onceproof run --only ${id}` },
    ...fields,
  });
const reportOf = (rules, fields = {}, options = {}) =>
  gate(
    {
      kind: "server",
      verdict: rules.some(({ status, level }) => status === "fail" && level === "must") ? "fail" : "pass",
      contract: { name: "xulo" },
      target: "http://127.0.0.1",
      capabilities: [],
      durationMs: 1,
      notes: [],
      rules,
      ...fields,
    },
    options,
  );
const headings = (shown) => shown.match(/(?<=^FAIL ).*/gm);
const verbose = (report) => text(report, { isVerbose: true });
const stepsOf = (...cells) => ({
  fired: cells.length,
  tried: cells.length,
  steps: cells.map((crash, at) => ({
    dependency: "DB",
    name: `statement-${at}`,
    nth: 1,
    of: "first",
    faults: { crash },
  })),
});

test("passes fold to a line for each family, and only --verbose has the rules that do not apply", () => {
  const report = reportOf([
    rule("key.valid"),
    rule("key.case"),
    rule("body.numbers", "not-applicable"),
    rule("send.first"),
  ]);
  expect(text(report).match(/^ {2}pass.*/gm)).toEqual([
    "  pass     key:      valid, case",
    "  pass     send:     first",
  ]);
  expect(text(report)).not.toContain("body.numbers");
  expect(verbose(report)).toMatch(/pass +key.case +must\n +n\/a +body.numbers/);
});

test("untested rules stand together above their reason, and those left out are only counted", () => {
  const untested = (id, reason, level = "must") => rule(id, "untested", { reason, level });
  const shown = text(
    reportOf([
      untested("send.first", "No count."),
      untested("key.valid", "Left out by --only."),
      untested("key.case", "No count.", "should"),
      untested("key.type", "Left out by --only."),
    ]),
  );
  expect(shown).toMatch(
    /untested 2 rules. Left out by --only.\n +untested send.first, key.case \(should\)\n +No count.\n/,
  );
  expect(shown).not.toContain("key.valid");
});

test("a rule of several operations passes only if it does in each, and a gap names its operations", () => {
  const shown = text(
    reportOf([
      rule("key.valid", "pass", { operation: "charge" }),
      rule("key.case", "pass", { operation: "charge" }),
      rule("key.valid", "pass", { operation: "refund" }),
      rule("key.case", "untested", { operation: "refund", reason: "Why." }),
    ]),
  );
  expect(shown).toMatch(/key: +valid\n +untested in refund: key.case\n/);
});

test("minor notes are counted, and wait for --verbose", () => {
  const report = reportOf([], { notes: ["aside", "caveat"], minorNotes: ["aside"] });
  expect(text(report)).toContain("\n\nnote: caveat\n--verbose shows 1 more note,");
  expect(verbose(report)).toContain("note: aside\nnote: caveat\n\n");
});

test("a table of steps folds only as far as it is ok", () => {
  const fine = reportOf([], { recovery: stepsOf("ok", "ok") });
  expect(text(fine)).toContain("2 of 2 fired, and none failed a rule.\n\nVerdict");
  expect(verbose(fine)).toContain("statement-1");
  const long = text(reportOf([], { recovery: stepsOf(...Array(20).fill("ok"), "did not fire") }));
  expect(long).toMatch(/step\n +did not fire +21. statement-20.*\n +... and 20 steps with every fault ok/);
});

test("failures come right before the verdict: shoulds, then musts, then a second send", () => {
  const twice = failed("flight.race", { scenarios: [scenario("race", "sends once under one key")] });
  const rules = [failed("body.different"), twice, failed("key.case", { level: "should" }), failed("key.type")];
  const shown = text(reportOf([...rules, rule("send.first")], { notes: ["a note"] }));
  expect(headings(shown)).toEqual(["key.case", "key.type", "body.different", "flight.race"]);
  expect(shown).toMatch(/--only flight.race\n\nVerdict: fail/);
  expect(shown.match(/(?<=timeline of ).*/g)).toEqual(["key.type", "body.different", "race"]);
});

test("a new failure comes after a known one", () => {
  const baseline = { rules: [{ id: "body.different", status: "fail" }] };
  const shown = text(reportOf([failed("body.different"), failed("key.type")], {}, { baseline }));
  expect(headings(shown)).toEqual(["body.different", "key.type"]);
});

test("a rule shows its worst scenario, and counts the others", () => {
  const scenarios = [scenario("one"), scenario("two", "sends once under one key"), scenario("three")];
  const report = reportOf([failed("sdk.key", { scenarios })]);
  expect(text(report).match(/Scenario: .*|In report.html.*/g)).toEqual([
    "Scenario: two",
    "In report.html: 2 more failed scenarios.",
  ]);
  expect(verbose(report).match(/Scenario: /g)).toHaveLength(3);
});

test("one bug is told once, across operations and across kinds of fault", () => {
  const twins = text(reportOf(["charge", "refund"].map((operation) => failed("key.type", { operation }))));
  expect(twins).toMatch(
    /FAIL refund:key.type\n +Fails like charge:key.type.*\n +Rerun: .*\n\nFAIL charge:key.type\n +Rule/,
  );

  const broken = (id) =>
    failed(id, {
      scenarios: [scenario(id, "sends once", [moment("FAULT: cut")])],
      advice: { cost: "", cause: `${id}. Remedy: Forward a key.`, rerun: id },
    });
  const shown = text(reportOf([broken("recovery.crash"), broken("recovery.outage")]));
  expect(shown.match(/^FAIL .*|FAULT|Remedy/gm)).toEqual([
    "FAIL recovery.outage",
    "FAIL recovery.crash",
    "FAULT",
    "Remedy",
  ]);
});

test("a long timeline keeps the step before the fault, and says each thing once", () => {
  const steps = Array.from({ length: 20 }, (_, at) => `step: s${at}`);
  const events = [...steps, "FAULT: cut", "retry", "retry"].map(moment);
  const named = { type: "delivery", at: 0, outcome: "sent", marker: "m" };
  const shown = text(reportOf([failed("recovery.crash", { scenarios: [scenario("t", "once", [...events, named])] })]));
  expect(shown).toMatch(/19 steps\n.*step: s19\n.*FAULT: cut\n.*retry \(2 times\)\n.*sink: send/);
});

test("a pass that exits 1 says so on the verdict's line, in red", () => {
  const rules = [failed("key.case", { level: "should" })];
  const verdictOf = (options) =>
    /.*Verdict: .*/.exec(text(reportOf(rules, {}, options), { paint: (style, words) => `<${style}>${words}` }))[0];
  expect(verdictOf({ strict: true })).toMatch(/^<bold><red>Verdict: pass. But this run FAILS with exit code 1/);
  expect(verdictOf({})).toMatch(/^<bold><green>Verdict: pass. .* A should rule failed/);
});

test("the next setting follows what was not shown, on the terminal and in Markdown", () => {
  const nextSetting = { action: "set `sink`", musts: ["a", "b"], shoulds: ["c"], docs: "docs/targets.md" };
  const report = reportOf([], { notShown: ["Sends."], nextSetting });
  expect(text(report)).toMatch(
    /- Sends.\nNext: Set `sink` to test 2 more must rules and 1 should rule. See onceproof's docs\/targets.md\n$/,
  );
  expect(markdown(report)).toMatch(/## Not shown.*## Next\n\nSet .*2 more must rules/s);
  expect(text(reportOf([])) + markdown(reportOf([]))).not.toContain("Next");
});

test("a terminal gets rows that fit, but for the command; a log gets whole lines", () => {
  const long = "word ::error::owned ".repeat(12).trim();
  const advice = { cost: long, cause: long, rerun: `onceproof run ${"--flag ".repeat(20)}` };
  const recovery = stepsOf("key.type");
  recovery.steps[0].name = long;
  const report = reportOf([failed("key.type", { advice })], { notShown: [long], notes: [long], recovery });
  const rows = text(report, { columns: 80 }).replaceAll(": :", "::").split("\n");
  expect(rows.filter(({ length }) => length > 80)).toEqual([`  Rerun: ${advice.rerun.trim()}`]);
  expect(rows).toContainEqual(expect.stringMatching(/key.type +1. word .*… \(DB\)$/));
  expect(text(report, { columns: 80 })).not.toMatch(/^\s*::/m);
  expect(text(report)).toContain(`  - ${long}\n`);
});

test("a failure of several calls is told by the worst one alone", () => {
  const request = { method: "POST", url: "/", headers: {}, body: "" };
  const racer = (n, marker) => ({ type: "exchange", n, marker, label: `of ${marker}`, at: 0, until: 1, request });
  const findings = [
    { expected: "sends once", seen: "never", exchanges: [1] },
    { expected: "sends once", seen: "twice", exchanges: [2, 3], harm: "extra send" },
  ];
  const events = [racer(1, "one"), racer(2, "other"), racer(3, "other")];
  const shown = text(reportOf([failed("flight.race", { scenarios: [{ ...scenario("race"), findings, events }] })]));
  expect(shown.match(/Seen: .*|#\d of \w+|In report.html.*/g)).toEqual([
    "Seen:     twice",
    "#2 of other",
    "In report.html: 1 more finding.",
  ]);
});
