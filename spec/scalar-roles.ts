import { getOpenApiRole } from "../base/document.ts";
import { secrecyOf } from "../base/secrets/names.ts";
import type { ScalarRole } from "../base/yaml-scalars.ts";

const PAYLOAD_KEY = /^(body|otherPathBody|detailed|invalid|vars|audiences)$/;
const TEXT_KEY = /^(headers|auth|sign|marker|tls|apps|listen|text|prefix)$/;

/** Returns the role of the scalar at `keys` in a config or in an `x-idempotency` block. */
export function getConfigRole(keys: string[]): ScalarRole {
  // An operation's name is the user's, and may equal any key.
  const path = keys[0] === "operations" ? keys.slice(2) : keys;
  const payloadIndex = path.findIndex((key) => PAYLOAD_KEY.test(key) || (key === "reply" && path[0] === "sink"));
  const isHeaderName = path.slice(0, Math.max(0, payloadIndex)).includes("headers");
  if (payloadIndex >= 0 && !isHeaderName) return secrecyOf(keys.at(-1) ?? "") === "public" ? "payload" : "secret";
  return path.some((key) => TEXT_KEY.test(key)) ? "text" : "setting";
}

/** Returns the role of the scalar at `keys` in an OpenAPI document whose terms are under `blockKey`. */
export function getContractRole(keys: string[], blockKey: string): ScalarRole {
  return keys[0] === blockKey ? getConfigRole(keys.slice(1)) : getOpenApiRole(keys);
}
