/** What the server does with one attempt, in place of a plain success. */
export type Fault =
  /** The connection ends with a TCP reset or an orderly close, before the reply or in the middle of its body. */
  | { kind: "reset" | "close"; isMidReply?: boolean }
  /** Nothing more comes, until the SDK gives up. */
  | { kind: "silence"; isMidReply?: boolean }
  | { kind: "status"; status: number; retryAfter?: number };

export interface PlannedCall {
  /** One for each attempt, in order. The attempt after the last succeeds. */
  faults: Fault[];
  /** The caller gives a key. */
  hasKey?: boolean;
  /** It has this marker, and not a new one. */
  marker?: string;
  /** The driver is given its line this many times. Equal calls cannot be told apart, so they are logged as one. */
  times?: number;
  /** Its success takes a moment to come. */
  isSlow?: boolean;
}

/** The calls that one process of the driver makes, in order. */
export type Script = PlannedCall[];

export const RESET: Fault = { kind: "reset" };
export const CLOSE: Fault = { kind: "close" };
export const SILENCE: Fault = { kind: "silence" };
export const midReply = (kind: "reset" | "close" | "silence"): Fault => ({ kind, isMidReply: true });
export const status = (code: number, retryAfter?: number): Fault => ({ kind: "status", status: code, retryAfter });

export const call = (...faults: Fault[]): PlannedCall => ({ faults });
export const keyedCall = (...faults: Fault[]): PlannedCall => ({ faults, hasKey: true });

/** After a 4xx the work is known not to be done. After any other fault it may be. */
export const leavesUnknown = (fault: Fault | undefined): boolean =>
  fault !== undefined && (fault.kind !== "status" || fault.status >= 500);

export function describeFault(fault: Fault): string {
  if (fault.kind === "status") return `a ${fault.status}`;
  const what = { reset: "a reset", close: "a closed connection", silence: "silence" }[fault.kind];
  return fault.isMidReply ? `${what} in the middle of the reply` : what;
}
