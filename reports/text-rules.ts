import type { DrillScenarioResult } from "../runner/drill/result.ts";
import { nameOf, type Report, type RuleResult, type Status } from "../runner/verdict/report.ts";
import { familyOf } from "../spec/rules/rule.ts";
import { isLeftOut } from "../spec/rules/select.ts";
import { grouped } from "./grouped.ts";
import type { Line, Style } from "./line.ts";
import { counted, describeLedger } from "./wording.ts";

const LABELS: Record<Status, [string, Style]> = {
  pass: ["pass", "green"],
  fail: ["FAIL", "red"],
  untested: ["untested", "yellow"],
  "not-applicable": ["n/a", "dim"],
};

const INDENT = 11;

function labelled(status: Status, text: string, hang: number = INDENT): Line {
  const [label, style] = LABELS[status];
  return { head: `  ${label}`.padEnd(INDENT), headStyles: [style], text, hang };
}

const operationsOf = (rules: RuleResult[]): string => [...new Set(rules.map(({ operation }) => operation))].join(", ");

/** The ledger of a drill that failed, or of a big one. */
const ledgerOf = ({ status, scenarios }: RuleResult): string | undefined =>
  scenarios.flatMap(({ drill, status: own }: DrillScenarioResult) =>
    drill && own === status && (drill.payouts >= 100 || own === "fail") ? [describeLedger(drill)] : [],
  )[0];

/** A line for each rule of each operation. */
export function everyRule({ rules }: Report): Line[] {
  const width = Math.max(22, ...rules.map((rule) => nameOf(rule).length)) + 1;
  return rules.map((rule) => {
    const columns = `${nameOf(rule).padEnd(width)}${rule.level.padEnd(7)}`;
    return labelled(rule.status, `${columns}${rule.reason || ledgerOf(rule) || ""}`, INDENT + columns.length);
  });
}

/** A line for each family, with the rules that passed in every operation that ran them. */
function passes({ rules }: Report): Line[] {
  const ran = rules.filter((rule) => rule.status !== "not-applicable" && !isLeftOut(rule));
  const passed = grouped(ran, ({ id }) => id).filter(([, all]) => all.every(({ status }) => status === "pass"));
  return grouped(passed, ([id]) => familyOf(id)).flatMap(([family, own]) => {
    const names = own.map(([id]) => id.slice(family.length + 1)).join(", ");
    const ledgers = own.flatMap(([id, [rule]]) => (rule && ledgerOf(rule) ? [`${id}: ${ledgerOf(rule)}`] : []));
    return [
      labelled("pass", `${`${family}:`.padEnd(10)}${names}`, INDENT + 10),
      ...ledgers.map((text): Line => ({ head: " ".repeat(INDENT + 10), text, textStyle: "dim" })),
    ];
  });
}

/** Rules by name. Each is named once, after the operations that it is about unless it is about all that ran. */
function named(rules: RuleResult[], ran: string): string {
  const byRule = grouped(rules, ({ id, level }) => (level === "must" ? id : `${id} (should)`));
  return grouped(byRule, ([, own]) => operationsOf(own))
    .map(([operations, own]) => `${operations === ran ? "" : `in ${operations}: `}${own.map(([id]) => id).join(", ")}`)
    .join("; ");
}

/** Each reason once, under the rules that it left untested. */
function gaps({ rules }: Report): Line[] {
  const chosen = rules.filter((rule) => !isLeftOut(rule));
  const untested = chosen.filter(({ status }) => status === "untested");
  return grouped(untested, ({ reason = "" }) => reason).flatMap(([reason, own]): Line[] => [
    labelled("untested", named(own, operationsOf(chosen))),
    { head: " ".repeat(INDENT + 2), text: reason, textStyle: "dim" },
  ]);
}

/** The rules that did not fail, folded. Those that do not apply have no line. */
export function foldedRules(report: Report): Line[] {
  const leftOut = grouped(report.rules.filter(isLeftOut), ({ reason = "" }) => reason);
  return [
    ...passes(report),
    ...leftOut.map(([reason, { length }]) => labelled("untested", `${counted(length, "rule")}. ${reason}`)),
    ...gaps(report),
  ];
}
