import { REMEDY } from "../runner/verdict/remedies.ts";
import { nameOf, type RuleResult } from "../runner/verdict/report.ts";
import { familyOf } from "../spec/rules/rule.ts";
import { bugLines } from "./bug-report.ts";
import { failuresOf } from "./failures.ts";
import type { GatedReport } from "./gate.ts";
import { indented, type Line } from "./line.ts";

/** No more failures than this are shown with their timelines. */
const MOST_IN_FULL = 3;

const isBrokenCall = ({ scenarios }: RuleResult): boolean =>
  scenarios.some(({ events }) => events.some((event) => event.type === "moment" && event.isFault));

/** Failures that most likely have one cause: those of one family, and those of calls that were broken at a step. */
const isAkin = (one: RuleResult, other: RuleResult): boolean =>
  one.operation === other.operation &&
  (familyOf(one.id) === familyOf(other.id) || (isBrokenCall(one) && isBrokenCall(other)));

/** The rule, less a remedy that one of the others gives too. */
function withoutRemedyOf(others: RuleResult[], rule: RuleResult): RuleResult {
  const [cause = "", remedy] = rule.advice?.cause.split(REMEDY) ?? [];
  const isGiven = remedy && others.some(({ advice }) => advice?.cause.endsWith(remedy));
  return isGiven && rule.advice ? { ...rule, advice: { ...rule.advice, cause } } : rule;
}

/** A section for each failed rule, with the one that matters most at the end. */
export function failureSections(report: GatedReport, isVerbose: boolean): Line[][] {
  const failed = failuresOf(report);
  const inFull: RuleResult[] = [];
  const bodyOf = (rule: RuleResult): Line[] => {
    if (isVerbose) return bugLines(report, rule, "all");
    const twin = failed.find(({ id, advice }) => id === rule.id && advice?.cause === rule.advice?.cause);
    if (twin && twin !== rule) {
      const rerun = bugLines(report, rule, "gist").filter(({ isWhole }) => isWhole);
      return [{ text: `Fails like ${nameOf(twin)}, below. Its own findings are in report.html.` }, ...rerun];
    }
    if (inFull.some((one) => isAkin(one, rule)) || inFull.length >= MOST_IN_FULL)
      return bugLines(report, withoutRemedyOf(inFull, rule), "gist");
    inFull.push(rule);
    return bugLines(report, rule, "worst");
  };
  return failed
    .map((rule): Line[] => [
      { head: `FAIL ${nameOf(rule)}`, headStyles: ["red"], text: "" },
      ...bodyOf(rule).map(indented),
    ])
    .reverse();
}
