import type { DrillScenarioResult } from "../runner/drill/result.ts";
import { nameOf, type RuleResult } from "../runner/verdict/report.ts";
import { adviceRows, timelineRows } from "./bug-report.ts";
import { forMarkdown } from "./escape.ts";
import type { GatedReport } from "./gate.ts";
import { nextStep } from "./next-step.ts";
import { operationTable, untestedRows } from "./operations.ts";
import { stepTables } from "./recovery.ts";
import { describeLedger, facts, gateLines, MEANINGS, subjectOf, tally } from "./wording.ts";

export function table(heads: string[], rows: string[][]): string {
  if (rows.length === 0) return "";
  const lines = [heads, heads.map(() => "---"), ...rows.map((row) => row.map(forMarkdown))];
  return lines.map((cells) => `| ${cells.join(" | ")} |`).join("\n");
}

const list = (items: string[]): string => items.map((item) => `- ${forMarkdown(item)}`).join("\n");
const labelled = (rows: [string, string][]): string =>
  rows.map(([name, text]) => `- **${name}:** ${forMarkdown(text)}`).join("\n");
const section = (title: string, body: string): string[] => (body ? [`## ${title}`, body] : []);

function failure(report: GatedReport, rule: RuleResult): string[] {
  return [
    `## Failed: ${forMarkdown(nameOf(rule))} (${rule.level})`,
    forMarkdown(`${subjectOf(report)} ${rule.statement}.`),
    ...rule.scenarios
      .filter(({ status }) => status === "fail")
      .flatMap((scenario: DrillScenarioResult) => [
        `**Scenario:** ${forMarkdown(scenario.title)}${scenario.drill ? `. ${forMarkdown(describeLedger(scenario.drill))}.` : ""}`,
        table(
          ["Expected", "Seen"],
          scenario.findings.map(({ expected, seen }) => [expected, seen]),
        ),
        table(["When", "What"], timelineRows(scenario)),
      ]),
    labelled(adviceRows(rule)),
  ];
}

export function markdown(report: GatedReport): string {
  const { verdict, rules, notes, notShown = [], gate } = report;
  const byOperation = operationTable(report);
  const blocks = [
    `# onceproof: ${verdict}`,
    `${MEANINGS[verdict]} ${tally(report)}. Exit code ${gate.exitCode}.`,
    list(gateLines(report)),
    labelled(facts(report)),
    ...section("Not shown", list(notShown)),
    ...section("Next", forMarkdown(nextStep(report) ?? "")),
    ...section(
      "Not tested",
      table(
        ["Rule", "Level", "Why"],
        untestedRows(report).map(({ about, level, reason }) => [about, level, reason]),
      ),
    ),
    ...rules.filter(({ status }) => status === "fail").flatMap((rule) => failure(report, rule)),
    ...section(
      "Rules",
      byOperation
        ? table(
            ["Rule", ...byOperation.operations.map(forMarkdown)],
            byOperation.rows.map(({ id, statuses }) => [id, ...statuses]),
          )
        : table(
            ["Rule", "Level", "Status", `${subjectOf(report)}…`],
            rules.map(({ id, level, status, statement }) => [id, level, status, statement]),
          ),
    ),
    ...stepTables(report).flatMap(({ title, heads, rows }) => section(title, table(heads, rows))),
    ...section("Notes", list(notes)),
  ];
  return `${blocks.filter(Boolean).join("\n\n")}\n`;
}
