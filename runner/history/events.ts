import type { JsonObject } from "../../base/json.ts";
import type { CarrierName } from "../../spec/carriers.ts";
import type { RuleId } from "../../spec/rules/all.ts";
import type { Trait } from "../../spec/rules/rule.ts";
import type { SinkTerms } from "../config/sink-options.ts";
import type { BreakEvent, StepsEvent } from "./breaks.ts";

/** Why a rule or a scenario is not run. */
export interface Omission {
  status: "untested" | "not-applicable";
  reason: string;
}

export interface PlannedRule {
  id: RuleId;
  omission?: Omission;
  /** The contract lacks the rule, and its scenarios run all the same. See `Rule.applies`. */
  unstated?: "noted" | "watched";
}

export interface PlannedScenario {
  rule: RuleId;
  title: string;
  /** Its rule passes only with it, or may pass without it, or it checks nothing at all. */
  part: "needed" | "extra" | "set-up";
  /** If one of these scenarios fails, a failure of this one says nothing new. */
  standsOn: number[];
  /** It is judged on the calls that were broken at their steps, and makes none of its own. */
  isExplored?: boolean;
  omission?: Omission;
}

/** The first event of every history. A scenario is known by its place in this list. */
export interface PlanEvent {
  type: "plan";
  rules: PlannedRule[];
  scenarios: PlannedScenario[];
  /** Where the counts of sends come from. */
  counter?: "sink" | "effects";
  capabilities: string[];
  /** The name of the webhook's sender, if that does not redeliver a failed event by itself. */
  senderWithoutRetries?: string;
}

/** A trial is one try of a scenario. One with no scenario only checks or measures the target. */
export type TrialEvent = { trial: number } & (
  | { type: "begin"; scenario?: number; isCounted: boolean }
  | {
      type: "end";
      /** Why it cannot be judged. */
      untested?: string;
      /** The target lacks what the rule is about. */
      isAbsent?: boolean;
      /** A second try might end differently. */
      mayRetry?: boolean;
      /** The one marker whose requests its report shows. */
      focus?: string;
    }
  | RequestEvent
  | ExpectationEvent
  | SendsEvent
  | BreakEvent
  /** A call was answered as an earlier one was. That explains its send, if it turns out to be missing. */
  | { type: "lookalike"; marker: string; seen: string }
  /** What was found between a hold's beginning and its breaking is no evidence. */
  | { type: "hold"; state: "began" | "broke" }
  /** Something that was done to the target, such as a restart. */
  | ({ type: "fault" } & Told)
  /** A minor note does not change what the verdict means. */
  | { type: "note"; text: string; isMinor?: boolean }
  /** A part of a contract that the target was seen to follow. */
  | { type: "terms"; terms: JsonObject }
  /** More fields for the scenario's entry in the report. */
  | { type: "exhibit"; fields: object }
);

/** A line in a timeline. */
export interface Told {
  label: string;
  /** It is the fault of a broken call. */
  isFault?: boolean;
  /** It is a round trip to a dependency. `number` is its place in the run's list of steps, if it is there. */
  step?: { dependency: string; name: string; number?: number };
}

/** What a finding costs, where that is more than a wrong reply. */
export type Harm = "extra send" | "lost send";

/** What a finding is, for programs. Findings that only compare a response with the contract have none. */
export type FindingCode = "duplicate-effect" | "missing-effect" | "forwarded-request-changed" | "server-error-stored";

export interface RequestEvent {
  type: "request";
  id: number;
  /** What it was for: "first call", "repeat". */
  label: string;
  request: { method: string; url: string; headers: Record<string, string>; body: string };
  marker: string;
  /** The app, the path and the key. Requests that share it may send once between them. Absent with no single key. */
  scope?: string;
  /** Calls of one shape make equally many deliveries. Absent for a request that is to send nothing by its nature. */
  shape?: string;
  carriers: CarrierName[];
}

/** A scenario expected something of a reply, and saw something else. */
export interface ExpectationEvent {
  type: "expectation";
  code?: FindingCode;
  expected: string;
  seen: string;
  /** The ids of the requests that show it. */
  requests: number[];
  /** The catalogue says which other failures explain a finding with these. */
  traits: Trait[];
  /** It is only a detail, of the sort that another rule is about. */
  detail?: Trait;
  /** Lateness or an outage could explain it. */
  mayRetry?: boolean;
  harm?: Harm;
  /** Its own cause and cost, where its rule's would not be true of it. */
  advice?: { cause?: string; cost?: string };
}

/** The sends that a marker is to have when the run ends, each given by its shape. */
export interface SendsEvent {
  type: "expected-sends";
  marker: string;
  least: string[];
  most: string[];
  /** Its calls differ only in their keys, so a target that merges them has still done what each asked for. */
  areRequestsEqual?: boolean;
  /** Bounds one send by this, where others are measured against a control call. */
  maxDeliveries?: number;
}

/** One place in a request to the sink that has a marker. */
export interface Mention {
  marker: string;
  /** Where in the body it is, as a JSON pointer. Empty where that is not known or does not matter. */
  pointer: string;
  /** The forwarded key in the nearest object around it, and that object's pointer. */
  field?: { key: string; pointer: string };
}

/** How the sink's idempotency layer classified a request with a forwarded key. */
export type KeyCheck =
  | { result: "new" }
  | { result: "too-long"; keyLength: number }
  /** The request equals that of `firstDeliveryId`. */
  | { result: "replayed" | "in-flight"; firstDeliveryId: number }
  /** `difference` is a JSON pointer into `{ route, query, body }`. */
  | { result: "mismatch"; firstDeliveryId: number; difference: string };

export const isReadRoute = (route: string): boolean => /^(GET|HEAD|OPTIONS) /.test(route);

/** One request to the sink. */
export interface DeliveryEvent {
  type: "delivery";
  id: number;
  /** The method and the path, without ids. */
  route: string;
  /** `failed` got `sink.refusalStatus`, `rejected` got 400 or 409 for its key, and `paused` is a call to /hold. */
  outcome: "sent" | "failed" | "rejected" | "paused";
  keyCheck?: KeyCheck;
  mentions: Mention[];
  /** The lists that this request shows to be batches, as patterns. */
  batches: string[];
  /** Its route is counted by itself, and not in one sum with the others. */
  isApart?: boolean;
  /** It fits none of the config's routes, and no mock answered it. */
  isUnrouted?: boolean;
  /** It is no send: its route does not count, or a `before` request caused it. */
  isUncounted?: boolean;
  /** The forwarded key in its header. */
  key?: string;
  /** Stands for the credentials that it came with. */
  account?: string;
}

export type Untimed =
  | PlanEvent
  | TrialEvent
  | DeliveryEvent
  | StepsEvent
  | ({ type: "sink-terms" } & SinkTerms)
  /** `--break` names a fault that this target's calls cannot meet. */
  | { type: "no-such-break"; message: string }
  /** A call was held for this long at a step of a dependency. */
  | { type: "paused"; ms: number }
  /** The target did not outlive a fault, and was started again. */
  | { type: "died"; of: string }
  /** A long body is cut, and its secrets are masked first. */
  | { type: "reply"; request: number; status: number; headers: Record<string, string>; body: string }
  | { type: "no-reply"; request: number; error: string }
  /** A delivery that was held is let go, or its sender has stopped waiting. */
  | { type: "release"; delivery: number; wasAbandoned: boolean }
  /** The target's clock was moved forward. */
  | { type: "clock"; seconds: number }
  /** Something showed that the `clock` hook reaches the target. */
  | { type: "clock-works" }
  /** What `effects` gave for a marker. */
  | { type: "count"; marker: string; count: number }
  /** `effects` gave 1 for two sends of one marker, and was never seen to give more. */
  | { type: "count-saturated" }
  /** Sends were counted up to this time. */
  | { type: "counting-ended" }
  /** This marker was sent once and never repeated, so its count is the size of one send of its shape. */
  | { type: "control"; shape: string; marker: string }
  /** Whether the opening calls saw the target know a repeat for one. */
  | { type: "honours"; answer: "yes" | "no" | "unclear" }
  /** The target, or the way to count its sends, stopped working before the run was over. */
  | { type: "loss"; message: string };

/** `at` is in milliseconds. Every event is plain JSON. */
export type Timed<T> = T & { at: number };
export type RunEvent = Timed<Untimed>;
export type EventOf<Type extends RunEvent["type"]> = Extract<RunEvent, { type: Type }>;

export function only<Type extends RunEvent["type"]>(type: Type, events: readonly RunEvent[]): EventOf<Type>[] {
  return events.filter((event): event is EventOf<Type> => event.type === type);
}
