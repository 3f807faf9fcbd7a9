import type { DrillScenarioResult } from "../runner/drill/result.ts";
import type { Finding, RuleResult, ScenarioResult } from "../runner/verdict/report.ts";
import { blockerOf, type GatedReport } from "./gate.ts";

const harmOf = ({ harm }: Finding): number => (harm === "extra send" ? 2 : harm === "lost send" ? 1 : 0);

const worstIn = (findings: Finding[]): number => Math.max(-1, ...findings.map(harmOf));

/** Sorts by several weights, the heaviest first. Equals keep their order. */
function heaviestFirst<T>(items: T[], weightsOf: (item: T) => number[]): T[] {
  return items
    .map((item) => ({ item, weights: weightsOf(item) }))
    .sort((a, b) => b.weights.map((weight, at) => weight - (a.weights[at] as number)).find(Boolean) ?? 0)
    .map(({ item }) => item);
}

export const findingsByHarm = (findings: Finding[]): Finding[] => heaviestFirst(findings, (one) => [harmOf(one)]);

/** A scenario that failed alike for several calls, as in the rounds of a race, cut down to the call of its worst finding. */
export function focused<T extends ScenarioResult>(scenario: T): T {
  const { events } = scenario;
  const markersOf = ({ exchanges }: Finding): (string | undefined)[] =>
    events.flatMap((event) => (event.type === "exchange" && exchanges.includes(event.n) ? [event.marker] : []));
  const [worst, ...others] = findingsByHarm(scenario.findings);
  const markers = worst ? markersOf(worst) : [];
  const akin = others.filter((finding) => markersOf(finding).every((marker) => markers.includes(marker)));
  const wordsOf = ({ expected }: Finding): string => expected.replace(/\d+/g, "");
  const isRepeated = worst && others.some((one) => !akin.includes(one) && wordsOf(one) === wordsOf(worst));
  if (!isRepeated || markers.length === 0) return scenario;
  const shown = events.filter((event) => event.type === "moment" || markers.includes(event.marker));
  return { ...scenario, findings: [worst, ...akin], events: shown };
}

export const scenariosByHarm = (scenarios: DrillScenarioResult[]): DrillScenarioResult[] =>
  heaviestFirst(scenarios, ({ status, findings }) => [Number(status === "fail"), worstIn(findings)]);

/** The failed rules: those that close the gate first, then a must before a should, then by the harm that was done. */
export function failuresOf(report: GatedReport): RuleResult[] {
  return heaviestFirst(
    report.rules.filter(({ status }) => status === "fail"),
    (rule) => [
      Number(blockerOf(report, rule) !== undefined),
      Number(rule.level === "must"),
      worstIn(rule.scenarios.flatMap(({ findings }) => findings)),
    ],
  );
}
