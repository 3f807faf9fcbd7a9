import type { Contract } from "../../spec/contract.ts";
import type { RuleId } from "../../spec/rules/all.ts";
import {
  type Break,
  describeStep,
  nameOfBreak,
  OVERALL_RULES,
  ownerOf,
  SINK,
  type Step,
  type StepsEvent,
  sendsIn,
} from "../history/breaks.ts";
import { only } from "../history/events.ts";
import {
  findKeyReuses,
  findUnstableRequest,
  getForwardExemption,
  getKeyedDeliveries,
  type KeyReuse,
} from "./forwarded-requests.ts";
import type { Harmful } from "./harm.ts";
import type { RunRecord, TrialRecord } from "./record.ts";
import { causeOf } from "./remedies.ts";

/** What became of one broken call. */
export interface Outcome {
  trial: TrialRecord;
  break: Break;
  step: Step;
  owner: RuleId;
  /** Its fault fired, a later request was answered or none was due, and it was followed to the end. */
  isWhole: boolean;
  /** It was still "in progress" at the end, and its leases could not be made to run out. */
  isUnsettled: boolean;
  /** It was answered as done and not sent, and its queue may yet send it. */
  isQueued: boolean;
  /** Its leases were made to run out. */
  hasLapsed: boolean;
  /** The sink got a forwarded key of this call more than once. */
  hasReusedKey: boolean;
  wrongs: { rule: RuleId; found: Harmful }[];
}

const WORDS: Record<Break["fault"], string> = {
  outage: "an outage",
  "lost-reply": "a lost reply",
  crash: "a crash",
  overtaken: "being overtaken",
};

export const describeBreak = ({
  break: { fault, ending, step: number },
  step,
}: Pick<Outcome, "break" | "step">): string =>
  `${WORDS[fault]}${typeof ending === "number" ? ` (a ${ending} after the work)` : ""} at step ${number}, ${describeStep(step)}`;

function doubled({ events }: TrialRecord, owner: RuleId, where: string): Outcome["wrongs"] {
  const reading = only("reading", events).find((one) => sendsIn(one) > 1);
  if (!reading) return [];
  const before = events.slice(0, events.indexOf(reading));
  const requests = only("request", before).map(({ id }) => id);
  const seen = `The call was sent ${sendsIn(reading)} times after ${where}`;
  // A queue may send again long after its call was answered as done, and a repeat that came between is not the cause.
  const isUnasked = before.findLast(({ type }) => type === "request" || type === "reading")?.type === "reading";
  if (
    requests.length === 1 ||
    (isUnasked && only("answer", before)[0]?.says === "done" && only("answer", before)[0]?.request === requests[0])
  ) {
    const found = { expected: "sends once", seen: `${seen}, with no retry.`, requests };
    return [{ rule: "recovery.redelivery", found: { ...found, code: "duplicate-effect", traits: ["second send"] } }];
  }
  const found: Harmful = {
    code: "duplicate-effect",
    expected: "sends once under one key",
    seen: `${seen}.`,
    requests,
    traits: ["second send", "used key"],
  };
  return [{ rule: owner, found }];
}

function lost({ events }: TrialRecord, { takesAnyBody, isSynchronous }: StepsEvent, where: string): Outcome["wrongs"] {
  // A restart may wipe what `effects` reads, so a send that was ever seen was made.
  const wasSent = (marker: string): boolean =>
    only("reading", events).some(({ done }) => (takesAnyBody ? done.length > 0 : done.includes(marker)));
  const answer = only("answer", events).find(({ says, marker }) => says === "done" && !wasSent(marker));
  if (!answer) return [];
  const seen = `The call was answered as done and never sent, after ${where}.`;
  // A target that works after its reply may have a queue that retries later than the run watched.
  const traits: Harmful["traits"] = isSynchronous ? ["lost send"] : [];
  const found: Harmful = { code: "missing-effect", expected: "sends once", seen, requests: [answer.request], traits };
  return [{ rule: "recovery.lost", found }];
}

function outcomeOf(
  record: RunRecord,
  trial: TrialRecord,
  survey: StepsEvent | undefined,
  clockWorks: boolean,
  keyReuses: KeyReuse[],
): Outcome[] {
  const { events, end } = trial;
  const [chosen] = only("break", events);
  if (!chosen || !survey) return [];
  const step = survey.steps[chosen.step - 1] as Step;
  const owner = ownerOf(chosen.fault, step, record.plan.capabilities.includes("dependencies"));
  const [where, isEnded] = [describeBreak({ break: chosen, step }), end !== undefined && !end.untested];

  const answers = only("answer", events);
  const last = answers.at(-1);
  // Where another body took the key, its refusal may look like "in progress".
  const isOpen = last?.says === "in progress" && new Set(answers.map(({ marker }) => marker)).size === 1;
  const hasLapsed = only("lapsed", events).some(
    ({ at, ifClockWorks }) => last && at <= last.at && (clockWorks || !ifClockWorks),
  );
  const seen = `A retry was still told "in progress" with no lease left to run out, after ${where}.`;
  const stuck: Outcome["wrongs"] =
    isOpen && hasLapsed
      ? [
          {
            rule: "recovery.resumes",
            found: { expected: "a final answer", seen, requests: [last.request], traits: [] },
          },
        ]
      : [];
  const missing = lost(trial, survey, where);
  const isQueued =
    missing.length > 0 && only("queued", events).some(({ unlessClockWorks }) => !(unlessClockWorks && clockWorks));
  const unstable = findUnstableRequest(keyReuses, where);
  const wrongs = [
    ...doubled(trial, owner, where),
    ...(unstable ? [{ rule: "forward.stable" as const, found: unstable }] : []),
    ...(isEnded ? [...(isQueued ? [] : missing), ...stuck] : []),
  ];
  const isWhole = isEnded && only("fired", events).some(({ at }) => missing.length > 0 || (last && at <= last.at));
  return [
    {
      trial,
      break: chosen,
      step,
      owner,
      isWhole,
      isUnsettled: isOpen && !hasLapsed,
      isQueued,
      hasLapsed,
      hasReusedKey: keyReuses.length > 0,
      wrongs,
    },
  ];
}

/** Every broken call of a run. An overtaken step that then fails adds nothing, if its failing alone sends twice. */
export function outcomesIn(record: RunRecord): Outcome[] {
  const [surveys, clockWorks] = [only("steps", record.events), only("clock-works", record.events).length > 0];
  const keyedDeliveries = getForwardExemption(record) ? new Map() : getKeyedDeliveries(record);
  const experiments = [...record.trials.values()].filter(({ events }) => events.some(({ type }) => type === "break"));
  const all = experiments.flatMap((trial) =>
    outcomeOf(
      record,
      trial,
      surveys.findLast(({ at }) => at <= trial.at),
      clockWorks,
      findKeyReuses(record, trial, keyedDeliveries),
    ),
  );
  const isDoubledAt = (step: number): boolean =>
    all.some((one) => one.break.step === step && one.wrongs.some(({ rule }) => rule === "recovery.outage"));
  return all.map((one) =>
    one.break.ending === "fails" && isDoubledAt(one.break.step)
      ? { ...one, wrongs: one.wrongs.filter(({ rule }) => rule !== one.owner) }
      : one,
  );
}

export const isSameBreak = (one: Break, other: Break): boolean =>
  nameOfBreak(one) === nameOfBreak(other) && one.ending === other.ending;

export interface Explored {
  /** The broken call that shows the failure. */
  shown?: Outcome;
  found: Harmful[];
  untested?: string;
  /** Why the rule does not apply to this target. */
  exemption?: string;
  cause?: string;
}

const UNSETTLED =
  'A call stayed "in progress", and its leases could not be made to run out. Set a `clock` that is seen to move, or run with --thorough.';

/** Returns why forward.stable has no result, for `outcomes` in which no forwarded key was used a second time. */
function explainUnusedKeys(outcomes: Outcome[]): Pick<Explored, "untested" | "exemption"> {
  const lostReplies = outcomes.filter(
    ({ step, break: { fault } }) => step.dependency === SINK && fault === "lost-reply",
  );
  const gap = lostReplies.some(({ isUnsettled }) => isUnsettled) ? UNSETTLED : gapIn(lostReplies, "forward.stable");
  if (gap) return { untested: gap };
  const reason = "The target never used a forwarded key again, even after a lost reply.";
  return { untested: reason, exemption: reason };
}

function gapIn(own: Outcome[], rule: RuleId): string | undefined {
  if (!own.some(({ isWhole }) => isWhole)) return "None of this rule's faults could be caused.";
  if (rule === "recovery.resumes" && own.some(({ isUnsettled }) => isUnsettled)) return UNSETTLED;
  const queued = rule === "recovery.lost" && own.find(({ isQueued }) => isQueued);
  if (queued) {
    return (
      `A call was not yet sent after ${describeBreak(queued)}, and its queue may still send it. ` +
      "Set a `clock` that ages the queue, or raise `sink.waitSeconds`, or run with --thorough."
    );
  }
  const missed = own.find((one) => !own.some((other) => other.isWhole && isSameBreak(one.break, other.break)));
  return missed && `A fault did not fire, or no retry after it was answered: ${describeBreak(missed)}.`;
}

/** A rule's share of what the broken calls showed. */
export function exploredFor(outcomes: Outcome[], rule: RuleId, steps: Step[], contract: Contract): Explored {
  if (rule === "forward.stable" && !outcomes.some(({ hasReusedKey }) => hasReusedKey))
    return { found: [], ...explainUnusedKeys(outcomes) };
  const own = outcomes.filter(({ owner }) => owner === rule || OVERALL_RULES.includes(rule));
  const failing = own.filter(({ wrongs }) => wrongs.some((wrong) => wrong.rule === rule));
  const shown = failing.find(({ isWhole }) => isWhole) ?? failing[0];
  if (!shown) return { found: [], untested: gapIn(own, rule) };
  const others = [...new Set(failing.map((one) => nameOfBreak(one.break)))].filter(
    (name) => name !== nameOfBreak(shown.break),
  );
  const also = others.length > 0 ? ` It also happened after ${others.join(", ")}.` : "";
  const found = shown.wrongs.flatMap((wrong) =>
    wrong.rule === rule ? [{ ...wrong.found, seen: wrong.found.seen + also }] : [],
  );
  return {
    shown,
    found,
    cause: causeOf(rule, shown.break, steps, wasLate(shown), contract),
  };
}

/** The call was retried, and had still been sent only once, when its leases ran out. */
function wasLate({ trial: { events } }: Outcome): boolean {
  const lapsedAt = events.findIndex(({ type }) => type === "lapsed");
  return lapsedAt >= 0 && only("reading", events.slice(0, lapsedAt)).every((one) => sendsIn(one) <= 1);
}
