import { isContainer, type Json, type JsonObject } from "../../base/json.ts";
import { writeJson } from "../../base/json-text.ts";
import { Problem } from "../../base/problem.ts";
import type { Secrets } from "../../base/secrets/secrets.ts";
import type { Operation } from "../../spec/operation.ts";
import { fillText, mapStrings, placeholdersIn, savedBy } from "../../spec/template.ts";
import type { Config } from "./schema.ts";

export interface App {
  /** How outputs name it. */
  name: string;
  /** Starts the names under which its secrets are hidden. */
  prefix: string;
  /** Its credential, or the command that prints it. */
  key?: string | { run: string };
  /** Every header of its calls, with `{{key}}` and saved values still to be filled in. */
  headers: Record<string, string>;
  /** The names of the headers that say who it is. */
  credentials: string[];
  vars: JsonObject;
}

export const SECRET_NAME = /auth|key|token|secret|pass|cookie|session|signature|credential/i;
const PUBLIC_HEADER = /version|^accept|^content-|^user-agent$|^host$/i;

/** A header's value without its scheme: the token of `Bearer token`. */
export const credentialIn = (value: string): string => value.replace(/^[A-Za-z]+ +(?=\S+$)/, "");

/** Takes a header for a secret if its name says so, or if it is long enough to be one. */
export function hideHeaders(headers: Record<string, string>, prefix: string, secrets: Secrets): void {
  for (const [name, value] of Object.entries(headers)) {
    if (/[^\t -~]/.test(value)) throw new Problem(`The header ${name} has a line end or a character outside ASCII.`);
    if (value.includes("{{") || PUBLIC_HEADER.test(name) || !(SECRET_NAME.test(name) || value.length >= 12)) {
      continue;
    }
    secrets.add(`${prefix}_${name}`, credentialIn(value));
    const inner = /^Basic /i.test(value) ? Buffer.from(credentialIn(value), "base64").toString().split(":") : [];
    const cookies = /cookie/i.test(name) ? value.split(";").map((pair) => pair.replace(/^[^=]*=/, "")) : [];
    for (const part of [...inner, ...cookies].filter(({ length }) => length >= 6)) {
      secrets.add(`${prefix}_SECRET`, part);
    }
  }
}

export const lowerCased = (...all: (Record<string, string> | undefined)[]): Record<string, string> =>
  Object.fromEntries(
    all.flatMap((one) => Object.entries(one ?? {})).map(([name, value]) => [name.toLowerCase(), value]),
  );

export function resolveApps(
  { apps = [{}], headers: shared, setup }: Config,
  request: Operation,
  secrets: Secrets,
): App[] {
  const issued = ["key", ...savedBy(setup)];
  const holdsIssued = (value: string = ""): boolean => issued.some((name) => placeholdersIn(value).has(name));

  const resolved = apps.map(({ id, key, headers, vars: given }, at): App => {
    const prefix = at === 0 ? "ONCEPROOF_APP" : `ONCEPROOF_APP_${at + 1}`;
    const vars = { ...(id === undefined ? {} : { id }), ...given };
    const texts = Object.entries({ id: "", ...vars }).filter(
      ([name, one]) => one !== null && !isContainer(one) && !issued.includes(name),
    );
    const filled = (...all: (Record<string, string> | undefined)[]): Record<string, string> =>
      mapStrings(lowerCased(...all), (value) => fillText(value, Object.fromEntries(texts))) as Record<string, string>;
    // Headers that place the key themselves take the place of the contract's way to send it, and so does a log-in.
    const isPlaced = key === undefined || Object.values({ ...shared, ...headers }).some(holdsIssued);
    const mine = filled(isPlaced ? {} : (request.auth ?? { Authorization: "Bearer {{key}}" }), headers);
    const all = { ...filled(request.headers, shared), ...mine };
    if (typeof key === "string") hideHeaders({ key }, prefix, secrets);
    hideHeaders(mine, prefix, secrets);

    const names = Object.keys(all).filter(
      (name) => !PUBLIC_HEADER.test(name) && (name in mine || holdsIssued(all[name])),
    );
    const secret = names.filter((name) => SECRET_NAME.test(name) || holdsIssued(all[name]));
    return {
      name: id ?? `app ${at + 1}`,
      prefix,
      key,
      headers: all,
      credentials: secret.length > 0 ? secret : names,
      vars,
    };
  });
  const identities = apps.map(({ id, key, vars }, at) =>
    writeJson([id, key, resolved[at]?.headers, setup && vars] as Json),
  );
  // A log-in that makes up a name gives each app its own.
  const isMadeUp = ["marker", "uuid"].some((name) => placeholdersIn((setup ?? []) as Json).has(name));
  if (new Set(identities).size < apps.length && !isMadeUp) {
    throw new Problem("Two entries of `apps` have the same credentials. Give a second app of its own, or only one.");
  }
  return resolved;
}
