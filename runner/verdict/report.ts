import type { Level } from "../../spec/rules/rule.ts";
import type { FaultName, Step } from "../history/breaks.ts";
import type { FindingCode, Harm, Told } from "../history/events.ts";
import type { Delivery } from "../history/tally.ts";

export type Status = "pass" | "fail" | "untested" | "not-applicable";
export type Verdict = "pass" | "partial" | "fail";

/** What `report.json` holds. Every other output is written from it. No credential is in it. */
export interface Report<Entry extends ScenarioResult = ScenarioResult> {
  format: 1;
  kind: "server" | "client" | "sdk";
  /** `fail`: a must failed. `partial`: none did, and some must is untested. */
  verdict: Verdict;
  /** The version of onceproof. */
  version: string;
  /** `digest` is a SHA-256 of the contract's terms as they were tested, with any overrides. */
  contract: { name: string; source?: string; digest: string };
  /** The server's URL, or the command of the client or the SDK's driver. */
  target: string;
  startedAt: string;
  durationMs: number;
  seed?: number;
  /** What the run was able to do, such as `count`, `hold` and `clock`. */
  capabilities: string[];
  requests: number;
  /** What the target did where the contract is silent, and what a pass rests on. */
  notes: string[];
  /** Those of `notes` that do not change what the verdict means. */
  minorNotes?: string[];
  /** Absent if no single setting would get another rule tested. */
  nextSetting?: NextSetting;
  /** What the run did not try, each in a sentence. The verdict says nothing about these. Reports of 0.1.0 lack it. */
  notShown?: string[];
  /** Present if calls were broken at their steps. With `operations`, each of those has its own. */
  recovery?: Recovery;
  /** Present if the config has `operations`. Then each rule stands once for each. */
  operations?: OperationResult[];
  rules: RuleResult<Entry>[];
}

/** The one setting or flag that would get the most rules tested. */
export interface NextSetting {
  /** A key of the config, such as `sink`, or a flag, such as `--clock`. */
  name: string;
  /** What to do, as the start of a sentence: "set `sink`". */
  action: string;
  /** The rules that it would get tested, as --only names them. */
  musts: string[];
  shoulds: string[];
  /** A page of the package's docs. */
  docs: string;
}

export interface OperationResult {
  name: string;
  method: string;
  path: string;
  /** Of the contract's terms, with the operation's own overrides. */
  digest: string;
  verdict: Verdict;
  recovery?: Recovery;
}

export interface Recovery {
  /** How many faults fired, of how many. */
  fired: number;
  tried: number;
  /** More than `steps` has, if those are a sample. */
  totalSteps: number;
  steps: RecoveryStep[];
}

export interface RecoveryStep extends Omit<Step, "isKnownByReply"> {
  /** Each fault at a step is "ok", "did not fire" or "not judged", or names the rules that it failed. */
  faults: Partial<Record<FaultName, string>>;
  /** The calls that met each fault here, those that went wrong first. Older reports lack it. */
  calls?: Partial<Record<FaultName, BrokenCall[]>>;
}

/** One call that met a fault, without the headers and bodies of its requests. */
export interface BrokenCall {
  /** The most sends that were counted. */
  sends: number;
  findings: Finding[];
  events: Outlined[];
  leftOut?: LeftOut;
}

/** How much of a long scenario is not among its events. */
export interface LeftOut {
  requests: number;
  deliveries: number;
}

export interface RuleResult<Entry extends ScenarioResult = ScenarioResult> {
  id: string;
  /** Its name in the config's `operations`. */
  operation?: string;
  level: Level;
  status: Status;
  /** Completes "The target…" or "The client…". */
  statement: string;
  /** Untested: why, and the setting that would test it. Not applicable: why. */
  reason?: string;
  /** Failed: what it costs in production, the likely cause, and the command that reruns this rule. */
  advice?: { cost: string; cause: string; rerun: string };
  scenarios: Entry[];
}

export interface ScenarioResult {
  title: string;
  status: "pass" | "fail" | "untested";
  reason?: string;
  findings: Finding[];
  /** In order of time. */
  events: TimelineEvent[];
  leftOut?: LeftOut;
  durationMs: number;
}

export interface Finding {
  /** Absent where only a reply is wrong, and in the reports of 0.3.0 and earlier. */
  code?: FindingCode;
  expected: string;
  seen: string;
  /** The `n` of the exchanges that show it. */
  exchanges: number[];
  /** Absent where only a reply or a request is wrong, and in older reports. */
  harm?: Harm;
}

export type TimelineEvent = Exchange | TracedDelivery | Moment;
export type Outlined = ExchangeOutline | TracedDelivery | Moment;

export interface TracedDelivery extends Delivery {
  /** The `n` of the exchanges that can have caused it. Empty if another scenario's call did. */
  owners?: number[];
  /** It is one more than its call was allowed. */
  isForbidden?: boolean;
}

/** Times are milliseconds since the scenario began. */
interface Timed {
  at: number;
}

export interface ExchangeOutline extends Timed {
  type: "exchange";
  /** Counts from 1 within the scenario. */
  n: number;
  /** What the call was for: "first call", "repeat". */
  label: string;
  until: number;
  /** The marker of its call, or the id of its payout. */
  marker?: string;
  reply?: { status: number };
  /** Why there is no reply. */
  error?: string;
}

export interface Exchange extends ExchangeOutline {
  request: { method: string; url: string; headers: Record<string, string>; body: string };
  /** Why `request` would not be what was sent, even with the value of each `${NAME}` put back. */
  inexact?: "cut" | "masked";
  /** A long body is cut, and ends in "…". */
  reply?: { status: number; headers: Record<string, string>; body: string; headersLeftOut?: number };
}

/** Something that onceproof did or saw: a jump of the clock, a restart, a step, a count. */
export interface Moment extends Timed, Told {
  type: "moment";
  /** It is a count that shows a send too many, which no delivery does. */
  isForbidden?: boolean;
}

/** How outputs and --only name a rule of one operation: `refund:replay.once`. */
export const nameOf = ({ id, operation }: Pick<RuleResult, "id" | "operation">): string =>
  operation === undefined ? id : `${operation}:${id}`;

export function verdictOf(rules: RuleResult[]): Verdict {
  const musts = rules.filter(({ level }) => level === "must");
  if (musts.some(({ status }) => status === "fail")) return "fail";
  return musts.some(({ status }) => status === "untested") ? "partial" : "pass";
}
