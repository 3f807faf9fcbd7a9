import { Problem } from "../../base/problem.ts";
import { IMPLIED, LACKS, type Need, NO_MARKER } from "../../spec/needs.ts";
import type { RuleId } from "../../spec/rules/all.ts";
import type { Rule } from "../../spec/rules/rule.ts";
import { type Filter, leftOutBy } from "../../spec/rules/select.ts";
import { serverRules } from "../../spec/rules/server.ts";
import { getScheme } from "../../spec/schemes.ts";
import { onlyAcknowledges } from "../../spec/terms.ts";
import type { Settings } from "../config/settings.ts";
import { tolerances } from "../config/tolerances.ts";
import type { Omission, PlanEvent, PlannedRule, PlannedScenario } from "../history/events.ts";
import { checkBreak } from "../recovery/choose.ts";
import type { Plan } from "../scenario/plan.ts";
import type { Scenario } from "../scenario/scenario.ts";
import type { Hooks } from "../target/deployment.ts";
import { type Given, givenBy, needsMetBy } from "./capabilities.ts";

export interface Choices extends Filter {
  thorough?: boolean;
  /** Holds one call for 65 s, as `thorough` does. */
  longHold?: boolean;
  /** The file of planted keys. */
  planted?: string;
  /** Causes only this fault at this step, such as `crash@3`. */
  break?: string;
}

/** The choices as they bear on one operation. */
export interface OwnChoices extends Choices {
  /** Why none of its rules is run. */
  leftOut?: string;
  hasOthers?: boolean;
}

export interface ToRun {
  scenario: Scenario;
  /** Its place in the plan's event. */
  at: number;
  /** It holds a call in flight, or fails its send. */
  holds: boolean;
}

export interface RunPlan extends Plan {
  event: PlanEvent;
  toRun: ToRun[];
  /** No call is made to this operation. */
  isLeftOut: boolean;
  capabilities: Need[];
  /** About how many real sends the run causes on a correct target. */
  sends: number;
  given: Given;
  /** The plan that this run would have, had it been given more. */
  replan(more: Partial<Given>): RunPlan;
}

type Holds = { holdMs: number; longHoldMs: number };

const OPENING_SENDS = 5;

function planOf(
  { name, contract, operation, addressing, isLocal }: Settings,
  choices: OwnChoices,
  capabilities: Need[],
  holds: Holds,
): Plan {
  // A key may expire under a hold that is as long as its lifetime.
  const bounded = (ms: number): number => Math.min(ms, ((contract.retention?.seconds ?? ms) * 1000) / 2);
  return {
    name,
    hasOthers: choices.hasOthers ?? false,
    contract,
    operation,
    addressing,
    isLocal,
    thorough: choices.thorough ?? false,
    isPlanted: choices.planted !== undefined,
    holdMs: bounded(holds.holdMs),
    longHoldMs: choices.thorough || choices.longHold ? bounded(holds.longHoldMs) : undefined,
    onlyBreak: choices.break,
    has: (need) => capabilities.includes(need),
  };
}

/** Whether replies have rate-limit headers is not known until they come, so that scenario finds out by itself. */
function lacking({ has }: Plan, { marker }: Given, needs: Need[] = []): Omission | undefined {
  const need = needs.find((one) => one !== "rate limit" && !has(one));
  return need && (!marker && ["count", "hold", "sink", "steps"].includes(need) ? NO_MARKER : LACKS[need]);
}

/** A rule's place in the run. With no `runs`, none of its scenarios has one. */
function planRule(
  plan: Plan,
  given: Given,
  rule: Rule<RuleId>,
  leftOut: string | undefined,
): PlannedRule & { runs?: boolean } {
  const [{ id }, { contract, operation }] = [rule, plan];
  const [applies, lack] = [rule.applies?.(contract, operation) ?? true, lacking(plan, given, rule.needs)];
  if (applies !== true) {
    const reason = `The ${contract.name} contract has no such rule (see \`${rule.clause}\`).`;
    const runs = applies !== false && !leftOut && !(applies === "noted" && lack);
    return { id, omission: { status: "not-applicable", reason }, unstated: applies || undefined, runs };
  }
  if (lack?.status === "not-applicable") return { id, omission: lack };
  return leftOut ? { id, omission: { status: "untested", reason: leftOut } } : { id, runs: true };
}

function planWith(given: Given, settings: Settings, choices: OwnChoices, all: Scenario[], holds: Holds): RunPlan {
  const met = needsMetBy(given);
  if (onlyAcknowledges(settings.contract) && !met.includes("count")) {
    throw new Problem(
      `Under the ${settings.contract.name} contract every reply may be the same, so only a count of the work can judge. ` +
        "Set `sink` and have the target post its work there, or set `effects` to count it, as in " +
        '`effects: { sql: "select count(*) from credits where reference = $1" }` with the database in `dependencies`.',
    );
  }
  const plan = planOf(settings, choices, met, holds);
  const capabilities = met.filter((need) => !IMPLIED.includes(need));
  const leftOut = choices.leftOut ? () => choices.leftOut : leftOutBy(choices, serverRules);
  const rules = serverRules.map((rule) => ({ rule, ...planRule(plan, given, rule, leftOut(rule)) }));

  const chosen = rules.flatMap(({ rule, runs, unstated }) =>
    all
      .filter(
        (one) => runs && one.rule === rule.id && (one.when?.(plan) ?? true) && (one.isExtra || unstated !== "watched"),
      )
      .map((scenario) => ({
        scenario,
        needs: [...(scenario.isExtra ? [] : (rule.needs ?? [])), ...(scenario.needs ?? [])],
      })),
  );
  const scenarios = chosen.map(({ scenario, needs }): PlannedScenario => {
    const { rule, title, isSetUp, isExtra, isNeededIfRun, standsOn = [] } = scenario;
    const omission = lacking(plan, given, needs);
    const part = isSetUp ? "set-up" : !isExtra || (isNeededIfRun && !omission) ? "needed" : "extra";
    return {
      rule,
      title,
      part,
      omission,
      isExplored: scenario.alone === "dependencies",
      standsOn: chosen.flatMap((other, at) => (standsOn.includes(other.scenario) ? [at] : [])),
    };
  });
  const toRun = chosen.flatMap(({ scenario, needs }, at) =>
    scenarios[at]?.omission ? [] : [{ scenario, at, holds: needs.includes("hold") }],
  );

  const event: PlanEvent = {
    type: "plan",
    rules: rules.map(({ id, omission, unstated }) => ({ id, omission, unstated })),
    scenarios,
    counter: !plan.has("count") ? undefined : given.effects ? "effects" : "sink",
    capabilities: [...capabilities, ...(plan.longHoldMs ? ["long hold"] : [])],
    senderWithoutRetries: getScheme(settings.operation.sign)?.senderWithoutRetries,
  };
  const sends = toRun.reduce(
    (sum, { scenario: { sends = 1 } }) => sum + (typeof sends === "number" ? sends : sends(plan)),
    OPENING_SENDS,
  );
  const replan = (more: Partial<Given>): RunPlan => planWith({ ...given, ...more }, settings, choices, all, holds);
  return { ...plan, event, toRun, capabilities, sends, isLeftOut: choices.leftOut !== undefined, given, replan };
}

/** Decides from the contract and the config which scenarios run, and why the others do not. */
export function planRun(
  settings: Settings,
  hooks: Hooks,
  choices: OwnChoices,
  all: Scenario[],
  holds: Holds = tolerances,
): RunPlan {
  if (choices.break !== undefined) checkBreak(choices.break);
  return planWith(givenBy(settings, hooks, choices.planted), settings, choices, all, holds);
}
