import type { Harm } from "../runner/history/events.ts";
import type { RuleResult } from "../runner/verdict/report.ts";
import { clientRules } from "../spec/rules/client.ts";
import type { Rule } from "../spec/rules/rule.ts";
import { isLeftOut } from "../spec/rules/select.ts";
import { serverRules } from "../spec/rules/server.ts";
import type { BaselineFinding, BaselineScenario } from "./baseline.ts";
import { isRaceRule, listScenarios, type OperationIndex, type SourcedScenario } from "./baseline-index.ts";
import { getHarm, getResponseSignature, parseExplainingRules, parseScenarioTitle } from "./baseline-text.ts";

const CATALOGUE: Rule[] = [...serverRules, ...clientRules];

const hasFindings = ({ findings }: BaselineScenario): boolean => findings.length > 0;

const isOwnScenario = ({ title }: BaselineScenario): boolean => parseScenarioTitle(title).sourceRuleId === undefined;

/** Returns the baseline's failed scenarios of the rule `id`. */
function getKnownScenarios(id: string, { baselineScenarios }: OperationIndex): SourcedScenario[] {
  return baselineScenarios.filter((scenario) => scenario.sourceRuleId === id && hasFindings(scenario));
}

/** Whether `--only` or `--skip` left out the scenarios of the rule `id`. */
function isUnselected(id: string, { baselineRules, currentRules, isFiltered }: OperationIndex): boolean {
  const rule = currentRules.get(id);
  if (!rule || !isFiltered) return false;
  if (rule.status !== "fail") return isLeftOut(rule);
  // A rule that is charged with the extra or lost sends of other rules can fail though it is left out.
  const ownTitles = (baselineRules.get(id)?.scenarios ?? []).filter(isOwnScenario).map(({ title }) => title);
  return !rule.scenarios.some(({ title }) => ownTitles.includes(title));
}

/** Returns the rules that failed in the baseline and that `--only` or `--skip` left out of this run. */
function getLeftOutFailures(index: OperationIndex): Rule[] {
  return CATALOGUE.filter(({ id }) => index.baselineRules.get(id)?.status === "fail" && isUnselected(id, index));
}

/** Whether the baseline charged `scenario` to another rule's failure, which no longer takes it and is not fixed. */
function wasExplainedInBaseline({ sourceRuleId, title }: SourcedScenario, index: OperationIndex): boolean {
  const previousRule = index.baselineRules.get(sourceRuleId);
  const previousScenario = previousRule?.scenarios?.find((scenario) => scenario.title === title);
  if (previousScenario && previousScenario.status !== "untested") return false;
  return parseExplainingRules((previousScenario ?? previousRule)?.reason).some((id) => {
    const explainingRule = index.currentRules.get(id);
    if (!explainingRule || index.baselineRules.get(id)?.status !== "fail") return false;
    return isUnselected(id, index) || (!index.isSameRelease && explainingRule.status !== "pass");
  });
}

/** Returns the baseline's failed scenarios that another release now reports under the rule of `scenario`. */
function findMovedScenarios({ sourceRuleId, title }: SourcedScenario, index: OperationIndex): SourcedScenario[] {
  const previousStatus = index.baselineRules.get(sourceRuleId)?.status;
  // If a rule that the baseline has begins to fail, the failures that it explains do not excuse it.
  const canTakeOver = previousStatus === undefined || previousStatus === "fail";
  return index.baselineScenarios.filter(hasFindings).filter((previous) => {
    const previousOwner = index.currentRules.get(previous.sourceRuleId);
    if (canTakeOver && parseExplainingRules(previousOwner?.reason).includes(sourceRuleId)) return true;
    return previous.title === title && !previousOwner?.scenarios.some((scenario) => scenario.title === title);
  });
}

function countMostDeliveries({ events = [] }: BaselineScenario): number {
  const markers = events
    .filter(({ type, outcome }) => type === "delivery" && outcome === "sent")
    .map(({ marker }) => marker);
  return Math.max(0, ...markers.map((marker) => markers.filter((other) => other === marker).length));
}

/** 0.1.0 did not count sends after a wrong response. Returns whether `scenario` had an extra send all the same. */
function hasUnreportedExtraSend(scenario: BaselineScenario, index: OperationIndex): boolean {
  if (index.baselineVersion !== "0.1.0") return false;
  const deliveriesPerSend = Math.max(
    0,
    ...(index.baselineRules.get("send.first")?.scenarios ?? []).map(countMostDeliveries),
  );
  if (deliveriesPerSend > 0) return countMostDeliveries(scenario) > deliveriesPerSend;
  // With no sink it recorded no deliveries, so the only evidence is an extra send in another scenario.
  const findings = index.baselineScenarios.flatMap((other) => other.findings);
  return findings.some((finding) => getHarm(finding, index.baselineVersion) === "extra send");
}

function collectHarms(scenarios: BaselineScenario[], index: OperationIndex): (Harm | undefined)[] {
  return scenarios.flatMap((scenario) => [
    ...scenario.findings.map((finding) => getHarm(finding, index.baselineVersion)),
    ...(hasUnreportedExtraSend(scenario, index) ? ["extra send" as const] : []),
  ]);
}

/** Returns what identifies `finding` among those of one rule, in the runs of one release with one seed. */
function getFindingKey(finding: BaselineFinding, version: string): string {
  return getHarm(finding, version) ?? finding.code ?? JSON.stringify(getResponseSignature(finding));
}

/** Whether a known failure that is left out of this run has the same wrong detail, such as a missing replay header. */
function isCoveredByLeftOutRule(finding: BaselineFinding, index: OperationIndex): boolean {
  const { mismatch } = getResponseSignature(finding);
  return getLeftOutFailures(index)
    .flatMap(({ id, covers }) => (covers ? getKnownScenarios(id, index) : []))
    .some(({ findings }) => findings.some((known) => getResponseSignature(known).mismatch === mismatch));
}

/** Returns a function that says whether the baseline has a finding of `scenario`. */
function createFindingMatcher(scenario: SourcedScenario, index: OperationIndex): (finding: BaselineFinding) => boolean {
  const { sourceRuleId, title } = scenario;
  const { currentVersion, isSameRelease } = index;
  const knownScenarios = [
    ...getKnownScenarios(sourceRuleId, index),
    ...(isSameRelease ? [] : findMovedScenarios(scenario, index)),
  ];
  if (knownScenarios.length === 0) return () => false;

  const counterparts = index.baselineScenarios.filter(
    (one) => one.sourceRuleId === sourceRuleId && one.title === title,
  );
  // In the baseline, these rules took some of the findings of other rules.
  const leftOutExplainers = getLeftOutFailures(index).filter(({ explains }) => explains);
  // A scenario has a `reason` if it was not judged, or if some of its findings were dropped from the report.
  const isComplete = counterparts.length > 0 && counterparts.every(({ reason }) => reason === undefined);
  if (isSameRelease && index.isSameSeed && isComplete && !isRaceRule(sourceRuleId) && leftOutExplainers.length === 0) {
    // Which of a rule's scenarios show a bug can depend on timing, so the findings of all of them are known.
    const keys = knownScenarios
      .flatMap(({ findings }) => findings)
      .map((known) => getFindingKey(known, currentVersion));
    return (finding) => keys.includes(getFindingKey(finding, currentVersion));
  }

  const explainerScenarios = leftOutExplainers.flatMap(({ id }) => getKnownScenarios(id, index));
  const knownHarms = collectHarms([...knownScenarios, ...explainerScenarios], index);
  return (finding) => {
    const harm = getHarm(finding, currentVersion);
    return harm === undefined || knownHarms.includes(harm);
  };
}

/** Whether the baseline accounts for every finding of `rule`, which has failed. */
export function isKnownFailure(rule: RuleResult, index: OperationIndex): boolean {
  const previous = index.baselineRules.get(rule.id);
  const failedScenarios = listScenarios(rule).filter(hasFindings);
  // A baseline without `scenarios` accepts a rule's failure whatever its findings.
  if (failedScenarios.length === 0 || (previous && !previous.scenarios)) return previous?.status === "fail";
  return failedScenarios.every((scenario) => {
    if (wasExplainedInBaseline(scenario, index)) return true;
    const isKnown = createFindingMatcher(scenario, index);
    return scenario.findings.every(
      (finding) => isKnown(finding) || (finding.harm === undefined && isCoveredByLeftOutRule(finding, index)),
    );
  });
}
