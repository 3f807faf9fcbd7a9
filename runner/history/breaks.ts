import type { RuleId } from "../../spec/rules/all.ts";

export const SINK = "sink";
export const FAULTS = ["outage", "lost-reply", "crash", "overtaken"] as const;
export type FaultName = (typeof FAULTS)[number];

/** One round trip that a call causes. */
export interface Step {
  /** The variable that names the dependency, or "sink". */
  dependency: string;
  /** The command, or the statement without its literals. */
  name: string;
  /** Its place among the call's steps of that name, from 1. */
  nth: number;
  of: "first call" | "repeat";
  /** It is a poller's, and only its reply shows which call it is about. */
  isKnownByReply?: boolean;
}

/** One fault at one step. */
export interface Break {
  fault: FaultName;
  /** The step's number in the run's list of steps, from 1. */
  step: number;
  /** The 5xx status that the sink gives in place of the lost reply, or that an overtaken step fails in the end. */
  ending?: number | "fails";
}

export type BreakEvent =
  /** The trial is about this break. */
  | ({ type: "break" } & Break)
  | { type: "fired" }
  /** What a reply told its caller: that the work is done, to ask again, or something else that is final. */
  | { type: "answer"; marker: string; request: number; says: "done" | "in progress" | "final" }
  /** How often each marker has been sent by now, and those that every counter has seen. */
  | { type: "reading"; sends: Record<string, number>; done: string[] }
  /** Its job may still be in a queue, under a lease that could not be made to run out. */
  | { type: "queued"; unlessClockWorks?: boolean }
  /** The call's leases have run out. */
  | { type: "lapsed"; ifClockWorks?: boolean };

export interface StepsEvent {
  type: "steps";
  steps: Step[];
  /** How many there were, before any sampling. */
  total: number;
  /** The target answers 2xx to another body under a used key. */
  takesAnyBody: boolean;
  /** Each fault-free call had done its work before it was answered. */
  isSynchronous: boolean;
}

/** The rules that are judged on every break. */
export const OVERALL_RULES: RuleId[] = ["recovery.lost", "recovery.redelivery", "recovery.resumes", "forward.stable"];

/** The rule that fails if a retry after this fault is sent again. */
export function ownerOf(fault: FaultName, { dependency }: Step, hasDependencies: boolean): RuleId {
  if (fault === "crash") return "recovery.crash";
  if (fault === "overtaken") return "flight.overtaken";
  return dependency === SINK && (fault === "lost-reply" || !hasDependencies) ? "recovery.unknown" : "recovery.outage";
}

export const describeStep = ({ dependency, name, nth, of }: Step): string =>
  `${name}${nth > 1 ? ` #${nth}` : ""} (${dependency}${of === "repeat" ? ", in a repeat" : ""})`;

/** How `--break` names it. */
export const nameOfBreak = ({ fault, step }: Break): string => `${fault}@${step}`;

/** The sends of a broken call at one reading, under any of its markers. */
export const sendsIn = ({ sends }: { sends: Record<string, number> }): number =>
  Object.values(sends).reduce((all, one) => all + one, 0);
