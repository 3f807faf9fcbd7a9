import type { ScenarioResult } from "../verdict/report.ts";
/** A drill's entry in a report. */
export interface DrillScenarioResult extends ScenarioResult {
  drill?: DrillResult;
}

/** What the provider's ledger and request log hold at the end of a drill. */
export interface DrillResult {
  /** How long the provider keeps a key. */
  windowSeconds: number;
  payouts: number;
  paidOnce: number;
  /** Payouts that were paid more than once. */
  paidTwice: number;
  unpaid: number;
  /** Payments that match no instruction, or differ from theirs. Older reports lack it. */
  unaccounted?: number;
  /** Minor units paid beyond what was owed, by currency. */
  overpaid: Record<string, number>;
  /** The payouts that show a failure, or one typical payout. */
  timelines: PayoutTimeline[];
}

export interface PayoutTimeline {
  id: string;
  supplier: string;
  invoice: string;
  amount: number;
  currency: string;
  steps: PayoutStep[];
  /** How many requests from the middle of a long run of them are not among the steps. */
  leftOut?: number;
}

export interface PayoutStep {
  /** The drill's time since the first request about this payout. */
  atSeconds: number;
  /** A `payment` is an attempt that moved money. */
  kind: "payment" | "attempt" | "lookup" | "crash";
  label: string;
  /** The drill kept the provider's own reply from the client. */
  isFault?: boolean;
  /** A finding is about this request. */
  isBlamed?: boolean;
}
