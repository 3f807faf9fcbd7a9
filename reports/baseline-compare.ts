import type { RuleResult } from "../runner/verdict/report.ts";
import { isLeftOut } from "../spec/rules/select.ts";
import type { BaselineRule } from "./baseline.ts";
import { isFaultInjectionRule, isRaceRule, listScenarios, type OperationIndex } from "./baseline-index.ts";
import { parseExplainingRules } from "./baseline-text.ts";
import { isKnownFailure } from "./new-finding.ts";

export type RuleComparison =
  /** `not-reproduced`: the rule failed in the baseline, and this run neither fails it nor shows that it is fixed. */
  | { outcome: "unchanged" | "known" | "not-reproduced" }
  /** The difference closes the gate. */
  | { outcome: "changed"; why: string };

const NOW_UNTESTED: RuleComparison = { outcome: "changed", why: "was tested in the baseline, and is now untested" };

/** Whether the selection of the run removed requests or faults that the rule `id` is judged on, though it is selected. */
function isNarrowed(id: string, index: OperationIndex): boolean {
  if (id === "scope.endpoint") return index.hasLeftOutOperation;
  return index.isSingleFault && isFaultInjectionRule(id);
}

function compareFailure(rule: RuleResult, previous: BaselineRule | undefined, index: OperationIndex): RuleComparison {
  if (isKnownFailure(rule, index)) return { outcome: "known" };
  if (previous?.status === "fail") {
    return { outcome: "changed", why: "it fails in a way that the baseline does not have" };
  }
  if (previous && !isLeftOut(previous)) return { outcome: "changed", why: "a new failure" };
  return { outcome: "changed", why: "a new failure, of a rule that the baseline did not run" };
}

/** Whether the pass of `rule` shows that the target has changed since `previous` failed. */
function isFixed(rule: RuleResult, previous: BaselineRule, index: OperationIndex): boolean {
  // Another release may have corrected the rule or the contract, and a race may not be lost in every run.
  if (!index.isSameRelease || isRaceRule(rule.id) || isNarrowed(rule.id, index)) return false;
  // These rules are also judged on the keys and the faults of other rules.
  if (index.isFiltered && (rule.id === "expiry.kept" || isFaultInjectionRule(rule.id))) return false;
  const failedScenarios = listScenarios(previous).filter(({ findings }) => findings.length > 0);
  return failedScenarios.every(({ sourceRuleId, title }) =>
    index.currentRules
      .get(sourceRuleId)
      ?.scenarios.some((scenario) => scenario.title === title && scenario.status === "pass"),
  );
}

/** Compares a rule that is now `untested` or `not-applicable` with `previous`, which passed or failed. */
function compareUntested(rule: RuleResult, previous: BaselineRule, index: OperationIndex): RuleComparison {
  if (isLeftOut(rule)) return { outcome: "unchanged" };
  const hasFailed = previous.status === "fail";
  const accepted: RuleComparison = { outcome: hasFailed ? "not-reproduced" : "unchanged" };
  const causeIds = parseExplainingRules(rule.reason).filter((id) => index.currentRules.get(id)?.status === "fail");
  if (causeIds.length > 0) {
    // A rule that passed beside a known failure, and is now explained by it, has a new finding. In any other case the
    // comparison of the explaining rule decides.
    const hasPassedBesideCause = !hasFailed && causeIds.every((id) => index.baselineRules.get(id)?.status === "fail");
    return hasPassedBesideCause && index.isSameRelease ? NOW_UNTESTED : { outcome: "unchanged" };
  }
  if (index.hasLostCapability) return NOW_UNTESTED;
  if (isNarrowed(rule.id, index)) return accepted;
  if (rule.status === "not-applicable") return index.isSameRelease ? NOW_UNTESTED : accepted;
  const hasRun = rule.scenarios?.some(({ events }) => events.length > 0);
  // A later release may ask for more evidence than the one that passed the rule.
  const isTolerated = hasFailed || (!index.isSameRelease && rule.level === "should");
  return hasRun && isTolerated ? accepted : NOW_UNTESTED;
}

/** Compares `rule` with the baseline's result for the same rule and operation. */
export function compareRule(rule: RuleResult, index: OperationIndex): RuleComparison {
  const previous = index.baselineRules.get(rule.id);
  if (rule.status === "fail") return compareFailure(rule, previous, index);
  if (previous?.status !== "pass" && previous?.status !== "fail") return { outcome: "unchanged" };
  if (rule.status !== "pass") return compareUntested(rule, previous, index);
  if (previous.status === "pass") return { outcome: "unchanged" };
  return isFixed(rule, previous, index)
    ? { outcome: "changed", why: "a known failure now passes, so the baseline is stale" }
    : { outcome: "not-reproduced" };
}
