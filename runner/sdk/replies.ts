import { STATUS_CODES } from "node:http";
import { isObject } from "../../base/json.ts";
import { parseJson, writeJson } from "../../base/json-text.ts";
import { Problem } from "../../base/problem.ts";
import { readText } from "../../base/read-text.ts";
import type { Reply } from "./calls.ts";
import type { SdkRequest } from "./request.ts";

const JSON_TYPE = { "content-type": "application/json" };

/** What a call gets when it succeeds: `200 {}`, or the body in a file. */
export function successOf(file: string | undefined): Reply {
  if (file === undefined) return { status: 200, headers: JSON_TYPE, body: "{}" };
  const body = readText(file, "reply");
  if (parseJson(body) !== undefined) return { status: 200, headers: JSON_TYPE, body };
  const type = /\.xml$/i.test(file) ? "application/xml" : /\.txt$/i.test(file) ? "text/plain" : undefined;
  if (type) return { status: 200, headers: { "content-type": type }, body };
  throw new Problem(
    `The reply ${file} is not JSON. It is the body of a success; name it *.xml or *.txt if it is that.`,
  );
}

/** Stripe's SDK takes any JSON without `error` for a success. */
export function errorOf(status: number, retryAfter: number | undefined): Reply {
  const type = { 401: "authentication_error", 429: "rate_limit_error" }[status] ?? "api_error";
  return {
    status,
    headers: { ...JSON_TYPE, ...(retryAfter !== undefined && { "retry-after": String(retryAfter) }) },
    body: JSON.stringify({ error: { type, message: STATUS_CODES[status] } }),
  };
}

/** A request that is no call always succeeds. If it asks for a token, it gets one as OAuth 2 gives it. */
export function replyToOther({ path, text }: SdkRequest, success: Reply): Reply {
  if (!/token|oauth/i.test(path) && !text.includes("grant_type")) return success;
  const given = parseJson(success.body);
  const token = { access_token: "made-up", token_type: "Bearer", expires_in: 3600 };
  return { status: 200, headers: JSON_TYPE, body: writeJson({ ...token, ...(isObject(given) && given) }) };
}
