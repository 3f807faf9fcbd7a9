import { describeMs, describeSeconds } from "../base/time.ts";
import type { DrillScenarioResult } from "../runner/drill/result.ts";
import type { Finding, Report, RuleResult } from "../runner/verdict/report.ts";
import { oneLine } from "./escape.ts";
import { focused, scenariosByHarm } from "./failures.ts";
import type { Line } from "./line.ts";
import { type Row, shortened } from "./short-timeline.ts";
import { counted, describeEvent, describeLedger, evidenceOf, money, subjectOf } from "./wording.ts";

const SHOWN_FINDINGS = 5;

/** A scenario's timeline in lines, each a time and what happened then. */
export function timelineRows(scenario: DrillScenarioResult): [string, string][] {
  const [payout] = scenario.drill?.timelines ?? [];
  if (!payout) return evidenceOf(scenario).map((event) => [describeMs(event.at), describeEvent(event)]);
  return [
    ["payout", `${payout.id}: ${money(payout.amount, payout.currency)} to ${payout.supplier} for ${payout.invoice}`],
    ...payout.steps.map(({ atSeconds, label }): [string, string] => [describeSeconds(atSeconds), label]),
  ];
}

function findingLines({ title, drill }: DrillScenarioResult, findings: Finding[]): Line[] {
  return [
    { head: "Scenario: ", text: title },
    ...findings.flatMap(({ expected, seen }) => [
      { head: "  Expected: ", text: expected },
      { head: "  Seen:     ", text: seen },
    ]),
    ...(drill ? [{ head: "  Ledger:   ", text: describeLedger(drill) }] : []),
  ];
}

const rowLine = ([time, text]: Row): Line => ({ head: `  ${time.padStart(12)}  `, text });

function wholeScenario(scenario: DrillScenarioResult): Line[] {
  const more = scenario.findings.length - SHOWN_FINDINGS;
  return [
    ...findingLines(scenario, scenario.findings.slice(0, SHOWN_FINDINGS)),
    ...(more > 0 ? [{ head: "  ", text: `... and ${more} more, in report.html` }] : []),
    ...timelineRows(scenario).map(rowLine),
  ];
}

/** The failed scenario that did the most harm, and how much more there is to see. */
function worstScenario(failed: DrillScenarioResult[], hasTimeline: boolean): Line[] {
  const [worst] = scenariosByHarm(failed);
  if (!worst) return [];
  const shown = focused(worst);
  const distinct = shown.findings.filter(
    ({ expected }, at, all) => all.findIndex((one) => one.expected === expected) === at,
  );
  const findings = distinct.slice(0, hasTimeline ? 3 : 1);
  const [otherFindings, otherScenarios] = [worst.findings.length - findings.length, failed.length - 1];
  const more = [
    ...(hasTimeline ? [] : ["the timeline"]),
    ...(otherFindings > 0 ? [counted(otherFindings, "more finding")] : []),
    ...(otherScenarios > 0 ? [counted(otherScenarios, "more failed scenario")] : []),
  ];
  return [
    ...findingLines(worst, findings),
    ...(hasTimeline ? shortened(timelineRows({ ...shown, findings })).map(rowLine) : []),
    ...(more.length > 0 ? [{ head: "In report.html: ", text: `${more.join(", ")}.`, hang: 2 }] : []),
  ];
}

export function adviceRows({ advice }: RuleResult): [string, string][] {
  return advice
    ? [
        ["In production", advice.cost],
        ["Likely cause", advice.cause],
        ["Rerun", advice.rerun],
      ]
    : [];
}

/** How much of a failure is told: every scenario, the worst one, or that without its timeline and its cost. */
export type Detail = "all" | "worst" | "gist";

export function bugLines(report: Report, rule: RuleResult, detail: Detail): Line[] {
  const failed = rule.scenarios.filter(({ status }) => status === "fail");
  return [
    { head: `Rule (${rule.level}): `, text: `${subjectOf(report)} ${rule.statement}.`, hang: 2 },
    ...(detail === "all" ? failed.flatMap(wholeScenario) : worstScenario(failed, detail === "worst")),
    ...adviceRows(rule)
      .slice(detail === "gist" ? 1 : 0)
      .map(([name, text]) => ({ head: `${name}: `, text, hang: 2, isWhole: text === rule.advice?.rerun })),
  ];
}

/** All that someone needs to find and fix a failure, as lines of plain text. */
export const bugReport = (report: Report, rule: RuleResult): string[] =>
  bugLines(report, rule, "all").map(({ head = "", text }) => oneLine(head + text));
