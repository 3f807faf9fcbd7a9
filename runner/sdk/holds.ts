import { describeMs } from "../../base/time.ts";
import { tolerances } from "../config/tolerances.ts";
import { type Attempt, attemptsOf, type Call } from "./calls.ts";

/** The upper bounds on a `silence` fault. A hold ends earlier when the SDK times out. */
export interface HoldLimits {
  beforeReplyMs: number;
  midReplyMs: number;
}

const HOLD_REMEDY =
  "Set the SDK's timeout to ONCEPROOF_TIMEOUT_MS in the driver, or raise --hold-timeout above the SDK's own timeout.";

export function getHoldLimits(holdTimeoutSeconds: number | undefined): HoldLimits {
  if (holdTimeoutSeconds === undefined) return tolerances.sdk.holdLimits;
  return { beforeReplyMs: holdTimeoutSeconds * 1000, midReplyMs: holdTimeoutSeconds * 1000 };
}

export const getHeldAttempts = (calls: Call[]): Attempt[] =>
  calls.flatMap(attemptsOf).filter(({ fault }) => fault?.kind === "silence");

export const getHoldMs = ({ at, until }: Attempt): number => until - at;

/** Returns the first attempt whose hold reached its limit before the SDK timed out. */
export const findExpiredHold = (calls: Call[]): Attempt | undefined =>
  getHeldAttempts(calls).find(({ hasTimedOut }) => hasTimedOut === false);

export const describeExpiredHold = (attempt: Attempt): string =>
  `The SDK was still waiting after ${describeMs(getHoldMs(attempt))}, so what it does after a timeout was not seen. ${HOLD_REMEDY}`;
