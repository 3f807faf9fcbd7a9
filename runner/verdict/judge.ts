import { type JsonObject, merge } from "../../base/json.ts";
import type { Contract } from "../../spec/contract.ts";
import { CANNOT_TELL, COUNT_SATURATED } from "../../spec/needs.ts";
import { type RuleId, ruleById } from "../../spec/rules/all.ts";
import { nameOfBreak, OVERALL_RULES, SINK } from "../history/breaks.ts";
import { type Omission, only, type PlannedRule, type RunEvent } from "../history/events.ts";
import { findingsIn } from "../history/trials.ts";
import { type Explored, exploredFor, type Outcome, outcomesIn } from "./breaks.ts";
import { type Charge, chargesFor } from "./causes.ts";
import { getForwardExemption } from "./forwarded-requests.ts";
import { notShownBy } from "./not-shown.ts";
import { ruleNotes, sinkNotes } from "./notes.ts";
import { type RunRecord, recordOf, type TrialRecord, trialsOf } from "./record.ts";
import { leasesNotShown, recoveryNotes, recoveryOf } from "./recovery-table.ts";
import { type Recovery, type RuleResult, type ScenarioResult, verdictOf } from "./report.ts";
import { omittedRule, ruleResult } from "./rules.ts";
import { type Found, SendFindings } from "./sends.ts";
import { scenarioResult } from "./timeline.ts";

export interface Judgement {
  rules: RuleResult[];
  notes: string[];
  /** The places in `notes` of those that do not change what the verdict means. */
  minorNotes: number[];
  /** The rules that are untested because no lease could be made to run out. */
  waitingOnLeases: RuleId[];
  notShown: string[];
  recovery?: Recovery;
  requests: number;
  /** The terms that the target was seen to follow. */
  observed: JsonObject;
  /** Why there is no verdict, if there is none. */
  problem?: string;
}

/** Gives the command that runs one rule again, with only one of its faults if that is named. */
export type Rerun = (rule: RuleId, fault?: string) => string;

interface Case {
  record: RunRecord;
  contract: Contract;
  rerun: Rerun;
  sends: SendFindings;
  /** By scenario, the try that is judged. */
  trials: (TrialRecord | undefined)[];
  outcomes: Outcome[];
  /** For the rules that are judged on broken calls. */
  explored: Map<RuleId, Explored>;
  chargeOf(scenario: number): Charge;
}

function caseOf(events: readonly RunEvent[], contract: Contract, rerun: Rerun): Case {
  const record = recordOf(events);
  const sends = new SendFindings(record, contract);
  const [outcomes, steps] = [outcomesIn(record), only("steps", events).at(-1)?.steps ?? []];
  const explored = new Map(
    record.plan.scenarios.flatMap(({ rule, isExplored }) =>
      isExplored ? [[rule, exploredFor(outcomes, rule, steps, contract)] as const] : [],
    ),
  );
  const judged = record.plan.scenarios.map(({ rule }, at) => {
    const tries = trialsOf(record, at);
    // A second send in a first try is not made good by a second try without one.
    const trial = tries.findLast((one) => sends.secondSendsOf(one).length > 0) ?? tries.at(-1);
    if (!trial) return undefined;
    const share = explored.get(rule);
    if (share) {
      const { shown, found, untested } = share;
      // An exploration that broke off may have been whole for one kind of fault, but not for all.
      const hasGap = untested !== undefined || (!shown && OVERALL_RULES.includes(rule));
      return { trial: shown?.trial ?? trial, found, untested: hasGap ? (trial.end?.untested ?? untested) : undefined };
    }
    const others = trial === tries.at(-1) ? [...findingsIn(trial.events), ...sends.wrongCountsOf(trial)] : [];
    const found = [...sends.secondSendsOf(trial), ...others];
    const needsCount = only("expected-sends", trial.events).some(({ most }) => most.length > 0);
    const untested = trial.end?.untested ?? (needsCount && record.isCountSaturated ? COUNT_SATURATED : undefined);
    return { trial, found, lostSends: sends.findLostSends(trial), untested };
  });
  return {
    record,
    contract,
    rerun,
    sends,
    outcomes,
    explored,
    trials: judged.map((one) => one?.trial),
    chargeOf: chargesFor(record.plan, contract, judged),
  };
}

function resultOf({ record, contract, rerun, trials, explored, chargeOf }: Case, { id }: PlannedRule): RuleResult {
  const checks = [...record.plan.scenarios.entries()].filter(([, { rule, part }]) => rule === id && part !== "set-up");
  const results = checks.map(([at, { title, omission }]): ScenarioResult => {
    const trial = trials[at];
    if (trial) return scenarioResult(record, trial, title, chargeOf(at));
    return { title, status: "untested", reason: omission?.reason, findings: [], events: [], durationMs: 0 };
  });
  const needed = results.filter((_, nth) => checks[nth]?.[1].part === "needed");
  const rule = ruleById(id);
  const { shown, cause = rule.cause } = explored.get(id) ?? {};
  const findings = checks.flatMap(([at]) => (trials[at] ? chargeOf(at).findings : []));
  // A finding with no advice of its own is the failure that the rule describes.
  const advice = findings.every((one) => one.advice) ? findings[0]?.advice : undefined;
  return ruleResult(
    { ...rule, cause, ...advice },
    contract,
    results,
    needed,
    rerun(id, shown && nameOfBreak(shown.break)),
  );
}

/** Why a rule turned out to have nothing to be about in this operation. */
function absenceOf({ record, trials, explored }: Case, id: RuleId): Omission | undefined {
  const { plan, events } = record;
  const ends = plan.scenarios.flatMap(({ rule }, at) => (rule === id ? [trials[at]?.end] : []));
  if (ends[0]?.untested && ends.every((end) => end?.isAbsent))
    return { status: "not-applicable", reason: ends[0].untested };
  const exemption = id === "forward.stable" ? (getForwardExemption(record) ?? explored.get(id)?.exemption) : undefined;
  if (exemption) return { status: "not-applicable", reason: exemption };
  // A sink that hears of no call of any operation may just not be connected.
  const isConnected = only("delivery", events).some(({ mentions }) => mentions.length > 0);
  const steps = only("steps", events).at(-1)?.steps;
  const hasNoDownstream =
    id === "recovery.unknown" && isConnected && steps?.every(({ dependency }) => dependency !== SINK);
  return hasNoDownstream ? { status: "not-applicable", reason: "This operation sent nothing to the sink." } : undefined;
}

/** For each kind of harm that fails a must under every contract: the role of that must, and what the harm costs. */
const HARMS = [
  { trait: "second send", role: "takes second sends", cost: "The work is done twice under one key." },
  { trait: "lost send", role: "takes lost sends", cost: "The caller is told that the work is done, and it never is." },
] as const;

/** Returns `rules`, with each finding of `harm` that no must has failed for charged to the rule with its role. */
function chargeUnclaimedHarm(given: Case, rules: RuleResult[], harm: (typeof HARMS)[number]): RuleResult[] {
  const { record, sends, trials, chargeOf, rerun } = given;
  const taker = rules.find(({ id }) => ruleById(id).role === harm.role);
  if (!taker) return rules;
  const createFailure = (trial: TrialRecord | undefined, title: string, candidates: Found[], ruleId: RuleId) => {
    const findings = candidates.filter(({ traits }) => traits.includes(harm.trait));
    if (!trial || findings.length === 0) return [];
    return [{ ruleId, result: scenarioResult(record, trial, title, { status: "fail", findings }) }];
  };
  const inScenarios = record.plan.scenarios.flatMap(({ rule, title }, index) =>
    createFailure(trials[index], `${title} (from ${rule})`, chargeOf(index).unclaimed, rule),
  );
  const inOpening = trialsOf(record, undefined).flatMap((trial) =>
    createFailure(trial, "the run's first repeats", sends.secondSendsOf(trial), ruleById(taker.id).id),
  );
  const failures = inScenarios.length > 0 || verdictOf(rules) === "fail" ? inScenarios : inOpening;
  const [first] = failures;
  if (!first) return rules;

  const sourceAdvice = rules.find(({ id }) => id === first.ruleId)?.advice;
  const advice = taker.advice ?? {
    cause: ruleById(first.ruleId).cause,
    rerun: rerun(first.ruleId),
    ...sourceAdvice,
    cost: harm.cost,
  };
  const scenarios = [...taker.scenarios, ...failures.map(({ result }) => result)];
  return rules.map((rule) =>
    rule === taker ? { ...taker, status: "fail", reason: undefined, advice, scenarios } : rule,
  );
}

/** A run with no failure says nothing if it broke off, or if it never saw the target know a repeat for one. */
function problemOf(events: readonly RunEvent[], rules: RuleResult[]): string | undefined {
  if (verdictOf(rules) === "fail") return undefined;
  const [[loss], [honours]] = [only("loss", events), only("honours", events)];
  if (loss) return loss.message;
  const isShown = rules.some(
    ({ id, status }) => ruleById(id).role === "shows that keys are honoured" && status === "pass",
  );
  if (!honours || honours.answer === "yes" || isShown) return undefined;
  return honours.answer === "unclear"
    ? `Nothing could be judged, since the target was not seen to honour a key at all. ${CANNOT_TELL}`
    : "Nothing could be judged, since the target did not give a plain repeat the first call's reply. Run with `--only carrier` to see why.";
}

/** Judges a run, of a server or of a client. It is pure: the same history and contract always get the same judgement. */
export function judge(events: readonly RunEvent[], contract: Contract, rerun: Rerun = (rule) => rule): Judgement {
  const given = caseOf(events, contract, rerun);
  const { record, trials, outcomes, chargeOf } = given;
  const results = record.plan.rules.map((planned) => ({ planned, result: resultOf(given, planned) }));
  const own = results.map(({ planned: { id, omission, unstated }, result }) => {
    const why = omission ?? (result.status === "untested" ? absenceOf(given, id) : undefined);
    return why && !(unstated === "watched" && result.status === "fail")
      ? omittedRule(ruleById(id), contract, why)
      : result;
  });
  const rules = HARMS.reduce((charged, harm) => chargeUnclaimedHarm(given, charged, harm), own);

  const notes = results.flatMap(({ planned, result }) => ruleNotes(record, planned, result, verdictOf(rules)));
  const passed = trials.filter((_, at) => chargeOf(at).status === "pass").flatMap((trial) => trial?.events ?? []);
  const losses = only("loss", events).map(({ message }) => message);
  const texts = [
    ...new Set([...losses, ...notes.map(({ text }) => text), ...sinkNotes(record), ...recoveryNotes(record)]),
  ];
  return {
    rules,
    notes: texts,
    minorNotes: notes.flatMap(({ text, isMinor }) => (isMinor ? [texts.indexOf(text)] : [])),
    waitingOnLeases: [
      ...(outcomes.some(({ isUnsettled }) => isUnsettled) ? (["recovery.resumes", "forward.stable"] as const) : []),
      ...(outcomes.some(({ isQueued }) => isQueued) ? ["recovery.lost" as const] : []),
    ],
    notShown: [...notShownBy(record, rules), ...leasesNotShown(record, outcomes)],
    recovery: recoveryOf(
      record,
      outcomes,
      rules.flatMap(({ id, status }) => (status === "fail" ? [id] : [])),
    ),
    requests: record.requests.size,
    observed: only("terms", passed).reduce((all, { terms }) => merge(all, terms) as JsonObject, {}),
    problem: only("no-such-break", events)[0]?.message ?? problemOf(events, rules),
  };
}
