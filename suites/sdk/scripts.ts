import { tolerances } from "../../runner/config/tolerances.ts";
import {
  CLOSE,
  call,
  type Fault,
  keyedCall,
  midReply,
  RESET,
  type Script,
  SILENCE,
  status,
} from "../../runner/sdk/script.ts";

// Each script ends in a plain call. Its arrival shows that the SDK has given up on the call before it.
// Calls with the caller's key come late, so that a key that leaks cannot hide the lack of an automatic one.

/** The first call has a new connection. A plain call leaves one for the next to reuse. */
const onEachConnection = (fault: Fault): Script => [
  call(fault),
  call(),
  call(),
  call(fault),
  call(),
  keyedCall(fault),
  call(),
];
const withAndWithoutKey = (...faults: Fault[]): Script => [call(...faults), keyedCall(...faults), call()];
const thrice = (fault: Fault): Fault[] => [fault, fault, fault];

const { retryAfterSeconds } = tolerances.sdk;

export const reset = onEachConnection(RESET);
export const closed = onEachConnection(CLOSE);
export const cutOff = [call(midReply("reset")), call(), call(midReply("close")), keyedCall(midReply("reset")), call()];
/** The first call warms the SDK up, which may take longer than its short timeout. */
export const timeout = [call(), ...withAndWithoutKey(SILENCE)];
export const stalled = [call(), call(midReply("silence")), call()];
export const serverErrors = [500, 502, 503, 504]
  .map((code) => call(status(code)))
  .concat(keyedCall(status(500)), call());
export const manyErrors = withAndWithoutKey(...thrice(status(503)));
export const manyResets = [call(...thrice(RESET)), keyedCall(RESET, status(500), CLOSE), call()];
export const thenLimited = [call(status(500), status(429, 1)), call(RESET, status(429, 1)), call()];
export const thenRefused = [
  call(RESET, status(409)),
  call(status(500), status(409)),
  call(status(503), status(401)),
  call(),
];
export const limited = [call(status(429, retryAfterSeconds)), keyedCall(status(429, 1)), call()];
export const unavailable = [call(status(503, retryAfterSeconds)), call()];

/** The slowest are first, since they start in this order. */
export const faulted: Script[] = [
  timeout,
  serverErrors,
  manyErrors,
  manyResets,
  thenLimited,
  thenRefused,
  limited,
  unavailable,
  stalled,
  reset,
  closed,
  cutOff,
];

export const plain = [call(), call(), call(), keyedCall(), call(), keyedCall(), keyedCall(), call()];
