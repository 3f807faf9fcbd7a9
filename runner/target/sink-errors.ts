import type { KeyCheck } from "../history/events.ts";
import { MAX_KEY_LENGTH } from "./forwarded-keys.ts";

/** An error response of the sink. `type` is the `error.type` of its body, which provider SDKs read. */
export interface SinkError {
  status: number;
  type: "api_error" | "idempotency_error";
  message: string;
}

export const createRefusal = (status: number): SinkError => ({
  status,
  type: "api_error",
  message: "onceproof refused this request on purpose, and did nothing.",
});

export const createIndeterminateError = (status: number): SinkError => ({
  status,
  type: "api_error",
  message: "onceproof gave this error on purpose.",
});

/** Returns the error by which a provider rejects a request for its key, or `undefined` if it accepts the request. */
export function createKeyError(check: KeyCheck | undefined): SinkError | undefined {
  const type = "idempotency_error";
  switch (check?.result) {
    case "too-long":
      return {
        status: 400,
        type,
        message: `The idempotency key has ${check.keyLength} characters, and the limit is ${MAX_KEY_LENGTH}.`,
      };
    case "mismatch":
      return {
        status: 400,
        type,
        message: `The idempotency key was first used for another request, which differs in ${check.difference}.`,
      };
    case "in-flight":
      return { status: 409, type, message: "A request with this idempotency key is still in progress." };
    default:
      return undefined;
  }
}
