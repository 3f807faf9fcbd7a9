import type { Report, RuleResult } from "../runner/verdict/report.ts";
import { familyOf } from "../spec/rules/rule.ts";
import { isLeftOut } from "../spec/rules/select.ts";
import type { Baseline, BaselineRule, BaselineScenario } from "./baseline.ts";
import { parseScenarioTitle } from "./baseline-text.ts";

/** A scenario with the id of the rule that ran it, which is not always the rule that a report lists it under. */
export interface SourcedScenario extends BaselineScenario {
  sourceRuleId: string;
}

/** The results of one operation, in the run and in the baseline, and how the two runs differ. */
export interface OperationIndex {
  currentRules: Map<string, RuleResult>;
  baselineRules: Map<string, BaselineRule>;
  baselineScenarios: SourcedScenario[];
  currentVersion: string;
  baselineVersion: string;
  isSameRelease: boolean;
  isSameSeed: boolean;
  /** The baseline's run could do something that this run cannot, such as count sends. */
  hasLostCapability: boolean;
  /** The run has `--break`. */
  isSingleFault: boolean;
  /** `--only` or `--skip` left out a rule, of any operation. */
  isFiltered: boolean;
  /** `--only` or `--skip` left out a whole operation. */
  hasLeftOutOperation: boolean;
}

/** The rules that are judged on the faults that a run injects at each step. */
export const isFaultInjectionRule = (id: string): boolean =>
  id === "flight.overtaken" || ["recovery", "forward"].includes(familyOf(id));

/** The rules whose scenarios race requests, so that an unchanged target has different findings in each run. */
export const isRaceRule = (id: string): boolean =>
  ["flight.race", "flight.clean", "durable.replicas", "client.workers"].includes(id);

export function listScenarios({ id, scenarios = [] }: BaselineRule): SourcedScenario[] {
  return scenarios.map((scenario) => {
    const { title, sourceRuleId = id } = parseScenarioTitle(scenario.title);
    return { ...scenario, title, sourceRuleId };
  });
}

/** Returns a function that gives the index of an operation by its name, which is `undefined` for a lone `request`. */
export function indexOperations(
  report: Report,
  baseline: Baseline,
  isSingleFault: boolean,
): (operation: string | undefined) => OperationIndex {
  const operationNames = [...new Set(report.rules.map(({ operation }) => operation))];
  const getCurrentRules = (name: string | undefined): RuleResult[] =>
    report.rules.filter(({ operation }) => operation === name);
  const isOperationLeftOut = (name: string | undefined): boolean =>
    getCurrentRules(name).every((rule) => rule.status === "not-applicable" || isLeftOut(rule));
  const runDifferences = {
    currentVersion: report.version,
    baselineVersion: baseline.version,
    isSameRelease: report.version === baseline.version,
    isSameSeed: report.seed === baseline.seed,
    hasLostCapability: baseline.capabilities?.some((name) => !report.capabilities.includes(name)) ?? false,
    isSingleFault,
    isFiltered: report.rules.some(isLeftOut),
    hasLeftOutOperation: operationNames.some(isOperationLeftOut),
  };
  // A baseline of a lone `request` stands for the first operation.
  const firstOperation = report.operations?.[0]?.name;
  const createIndex = (name: string | undefined): OperationIndex => {
    const baselineRules = baseline.rules.filter(({ operation = firstOperation }) => operation === name);
    return {
      ...runDifferences,
      currentRules: new Map(getCurrentRules(name).map((rule) => [rule.id, rule])),
      baselineRules: new Map(baselineRules.map((rule) => [rule.id, rule])),
      baselineScenarios: baselineRules.flatMap(listScenarios),
    };
  };
  const indexes = new Map(operationNames.map((name) => [name, createIndex(name)]));
  return (name) => indexes.get(name) ?? createIndex(name);
}
