import { Problem } from "../../base/problem.ts";
import type { Signing } from "../../spec/operation.ts";
import { hideHeaders } from "../config/apps.ts";
import type { Settings } from "../config/settings.ts";
import { type Signable, signAs } from "../http/sign.ts";
import { runCommand } from "../target/process.ts";

type Headers = Record<string, string>;

const HEADER_LINE = /^([\w!#$%&'*+.^`|~-]+):[ \t]*([\t -~]*)$/;
const PUBLIC_HEADER = /(time|timestamp|date|digest|version|type|event|-id)$/;

async function printedBy(command: string, request: Signable, key: string, folder: string): Promise<Headers> {
  const env = {
    ONCEPROOF_METHOD: request.method,
    ONCEPROOF_URL: request.url,
    ONCEPROOF_HEADERS: Object.entries(request.headers)
      .map(([name, value]) => `${name}: ${value}`)
      .join("\n"),
    ONCEPROOF_KEY: key,
    ONCEPROOF_TIMESTAMP: String(request.seconds),
  };
  const hook = { what: "sign command", folder, env, input: request.body, isOutputSecret: true };
  const lines = (await runCommand(command, hook)).split(/\s*\n\s*/).map((line) => HEADER_LINE.exec(line));
  if (lines.includes(null)) {
    throw new Problem(
      'The sign command must print one or more headers and nothing else, each as a line "Name: value".',
    );
  }
  return Object.fromEntries(lines.map((line) => [line?.[1]?.toLowerCase(), line?.[2]]));
}

const known = new WeakSet<Signing>();

/** The headers that sign one attempt. `key` is the idempotency key that it carries, if any. */
export async function signatureOf(
  sign: Signing,
  request: Signable,
  key: string,
  { folder, secrets }: Pick<Settings, "folder" | "secrets">,
): Promise<Headers> {
  const isFirst = !known.has(sign);
  known.add(sign);
  if ("scheme" in sign) {
    // A target may log the secret without its prefix.
    if (isFirst) secrets.addApart("ONCEPROOF_SIGN_SECRET", sign.secret.replace(/^whsec_(?=.{6})/, ""));
    return signAs(sign.scheme, sign.secret, request);
  }
  const headers = await printedBy(sign.run, request, key, folder);
  // A value that never changes is a credential, which a target may echo.
  if (isFirst) hideHeaders(Object.fromEntries(Object.entries(headers).filter(isPrivate)), "ONCEPROOF", secrets);
  return headers;
}

const isPrivate = ([name]: [string, string]): boolean => !PUBLIC_HEADER.test(name);

/** A signature as outputs show it. With the real one, whoever reads a report could make the request again. */
export function shownAs(signature: Headers): Headers {
  const masked = Object.entries(signature)
    .filter(isPrivate)
    .map(([name]) => [name, `\${ONCEPROOF_${name.toUpperCase().replace(/\W+/g, "_")}}`]);
  return { ...signature, ...Object.fromEntries(masked) };
}
