import type { CarrierName } from "../carriers.ts";
import type { Contract } from "../contract.ts";
import type { Need } from "../needs.ts";
import type { Operation } from "../operation.ts";

export type Level = "must" | "should";

/** What is true of a finding, as far as that decides which other failure may explain it. */
export type Trait =
  | "anything"
  | `key in ${CarrierName}`
  | "two keys"
  | "used key"
  | "later repeat"
  | "second send"
  /** A send that a 2xx confirmed was never made. */
  | "lost send"
  /** The target lost a key, and it does so even with no other traffic, or only as other keys come. */
  | "forgotten key"
  | "evicted key"
  /** These are details of a reply, each of which one rule is about. */
  | "repeat's result"
  | "replay header"
  | "refusal in flight"
  | "refusal of another body"
  /** These are what a client did wrong in a drill. */
  | "wrong key"
  | "expired key"
  | "stray payment"
  | "unpaid"
  | "failed lookup"
  | "after a crash"
  | "no record"
  | "lapsed record";

export interface Rule<Id extends string = string> {
  id: Id;
  /** A contract's `levels` may change it. */
  level: Level | ((contract: Contract) => Level);
  /** A config whose `override` states one of these terms makes the rule a must. */
  statedBy?: string[];
  /** The entry of `x-idempotency` that the rule tests. */
  clause: string;
  /** Completes "The target…" or "The client…". */
  statement: string | ((contract: Contract) => string);
  needs?: Need[];
  /**
   * Whether a contract has the rule; all do by default. Under "noted" it runs, and what it finds becomes a note. Under
   * "watched" only its extra scenarios run, and it is not applicable unless one of them fails.
   */
  applies?: (contract: Contract, operation: Operation) => boolean | "noted" | "watched";
  /** Its failure explains what other rules find with one of these traits, which are then not judged. */
  explains?: Trait[];
  /** It explains them only if its own finding has this trait. That finding is then the root of the others. */
  explainsOnlyWith?: Trait;
  /** Other rules' findings about this detail are left to it. */
  covers?: Trait;
  /** It is about plain calls and repeats, which the other rules build on. */
  isBasic?: boolean;
  /** A rule that takes second or lost sends fails for any that no other must has, and no contract can make it advice. */
  role?: "takes second sends" | "takes lost sends" | "shows that keys are honoured";
  /** How "Not shown" lists it when it was not judged, and why if it was not even applicable. */
  notShown?: { topic: string; why: string };
  /** What a failure costs in production. */
  cost: string;
  /** The likely cause of a failure. */
  cause: string;
}

/** A list of rules that keeps their ids as types. */
export const rules = <const Id extends string>(list: Rule<Id>[]): Rule<Id>[] => list;

export function familyOf(id: string): string {
  return id.replace(/\..*/, "");
}

export function statedLevel(id: string, levels: Contract["levels"]): Level | undefined {
  return levels[id] ?? levels[familyOf(id)] ?? levels["*"];
}

export function levelOf({ id, level, role }: Rule, contract: Contract): Level {
  if (role === "takes second sends" || role === "takes lost sends") return "must";
  return statedLevel(id, contract.levels) ?? (typeof level === "string" ? level : level(contract));
}

export function statementOf({ statement }: Rule, contract: Contract): string {
  return typeof statement === "string" ? statement : statement(contract);
}
