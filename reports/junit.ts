import { nameOf, type RuleResult } from "../runner/verdict/report.ts";
import { familyOf } from "../spec/rules/rule.ts";
import { bugReport } from "./bug-report.ts";
import { forMarkup, oneLine } from "./escape.ts";
import { blockerOf, type GatedReport } from "./gate.ts";
import { notShownLines } from "./wording.ts";

const attribute = (text: string): string => forMarkup(oneLine(text));
const seconds = (ms: number): string => (ms / 1000).toFixed(3);

/** A rule is a `failure` just if it closes the gate. One that fails and does not is `skipped`, with its bug report. */
function testCase(report: GatedReport, rule: RuleResult): string {
  const why = blockerOf(report, rule);
  const [finding] = rule.scenarios.flatMap(({ findings }) => findings);
  const gist =
    rule.status === "fail" && finding ? `Expected ${finding.expected}; seen ${finding.seen}` : (rule.reason ?? "");
  const details = forMarkup(rule.status === "fail" ? bugReport(report, rule).join("\n") : gist);
  const excuse =
    rule.status !== "fail"
      ? rule.status
      : report.gate.known.includes(nameOf(rule))
        ? "known failure"
        : "a should failed";

  const skipped = `<skipped message="${attribute(`${excuse}: ${gist}`)}"/><system-out>${details}</system-out>`;
  const failure = `<failure type="${rule.level}" message="${attribute(`${why}. ${gist}`)}">${details}</failure>`;
  const time = seconds(Math.max(0, ...rule.scenarios.map(({ durationMs }) => durationMs)));
  const inner = why ? failure : rule.status === "pass" ? "" : skipped;
  return `    <testcase classname="${attribute(["onceproof", rule.operation, familyOf(rule.id)].filter(Boolean).join("."))}" name="${attribute(nameOf(rule))}" time="${time}">${inner}</testcase>`;
}

export function junit(report: GatedReport): string {
  const { rules, gate, contract, durationMs, startedAt } = report;
  const skipped = rules.filter((rule) => rule.status !== "pass" && !blockerOf(report, rule)).length;
  const counts = `tests="${rules.length}" failures="${gate.blockers.length}" errors="0" time="${seconds(durationMs)}"`;
  const properties = Object.entries({ verdict: report.verdict, target: report.target });
  const gaps = notShownLines(report).join("\n");
  return [
    '<?xml version="1.0" encoding="UTF-8"?>',
    `<testsuites name="onceproof" ${counts}>`,
    `  <testsuite name="${attribute(`onceproof ${contract.name}`)}" ${counts} skipped="${skipped}" timestamp="${startedAt.slice(0, 19)}">`,
    `    <properties>${properties.map(([name, value]) => `<property name="${name}" value="${attribute(value)}"/>`).join("")}</properties>`,
    ...rules.map((rule) => testCase(report, rule)),
    ...(gaps ? [`    <system-out>${forMarkup(gaps)}</system-out>`] : []),
    "  </testsuite>",
    "</testsuites>\n",
  ].join("\n");
}
