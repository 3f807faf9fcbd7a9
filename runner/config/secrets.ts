import { unescape as percentDecode } from "node:querystring";
import { isContainer, type Json, type JsonObject, places } from "../../base/json.ts";
import { looksRandom, mayBeSecret } from "../../base/secrets/names.ts";
import type { Secrets } from "../../base/secrets/secrets.ts";
import type { Operation } from "../../spec/operation.ts";
import type { Spec } from "../../spec/read-contract.ts";
import { fillText, mapStrings } from "../../spec/template.ts";
import type { Dependency } from "./dependencies.ts";
import type { Config } from "./schema.ts";
import { addCommand, addEnvironment, addFound } from "./variables.ts";

const nameOf = (name: string = "SECRET"): string => `ONCEPROOF_${name}`;

const DATA = ["body", "otherPathBody", "reply", "vars", "audiences", "detailed", "invalid"];

/** The shell runs the text at this place in a config. */
export const isCommand = (keys: string[]): boolean =>
  keys[0] === "start" ||
  (keys.at(-1) === "run" &&
    /^(key|effects|clock|restart|sign)$/.test(keys.at(-2) ?? "") &&
    !keys.slice(0, -2).some((key, at) => DATA.includes(key) && (at !== 1 || keys[0] !== "operations")));

/** The key, the markers and the resource's id are what a report is about, so no name of theirs makes them secrets. */
export function spareEvidence(secrets: Secrets, { contract: { key, replay }, operation: request }: Spec): void {
  const marked = places(request.body ?? {}).filter(
    ({ value }) => typeof value === "string" && /\{\{\s*(marker|uuid)\s*\}\}/.test(value),
  );
  // Notes start with their rule's id, and this one reads like the name of a credential.
  secrets.spareName("scope.auth");
  const id = /secret|pass|access|refresh|auth|api|session/i.test(replay.id ?? "") ? undefined : replay.id;
  for (const name of [...Object.values(key), id, replay.marker?.header, ...marked.map((place) => place.name)]) {
    if (typeof name === "string") secrets.spareName(name.replace(/.*\//, ""));
  }
}

/** Adds the values that stand under a secret's name, in a list under one, or in a `value` under one. */
function addFields(secrets: Secrets, document: Json): void {
  for (const { pointer, value } of places(document)) {
    if (value === undefined || value === null || isContainer(value) || typeof value === "boolean") continue;
    const text = String(value);
    const name = pointer.split("/").findLast((step) => !/^(\d+|value)$/.test(step)) ?? "";
    const secrecy = secrets.secrecyOf(name);
    const isSecret = secrecy === "secret" ? mayBeSecret(text) : secrecy === "maybe" && looksRandom(text);
    if (isSecret && !text.includes("{{")) secrets.addApart(nameOf(name), text);
    else addFound(secrets, text, nameOf);
  }
}

/** In a query, a key of any kind is a credential. */
function addQuery(secrets: Secrets, url: string): void {
  for (const [, name = "", written = ""] of url.matchAll(/[?&]([^=&]+)=([^&#]+)/g)) {
    if (secrets.secrecyOf(name) === "public" || written.includes("{{") || !mayBeSecret(written)) continue;
    for (const value of [written, new URLSearchParams(`v=${written}`).get("v") ?? ""])
      secrets.addApart(nameOf(name), value);
  }
}

/** Adds the credentials in a dependency's URL, as they are written and as they are meant. */
export function addPassword(secrets: Secrets, { name, url }: Dependency): void {
  const { password } = new URL(url);
  for (const value of new Set([password, percentDecode(password)]))
    if (value) secrets.addApart(`${name}_PASSWORD`, value);
  addQuery(secrets, url);
}

const filled = (template: Json, vars: JsonObject): Json => mapStrings(template, (text) => fillText(text, vars));

/** Adds the secrets that a config and its contract spell out, and those that its commands can see. */
export function addLiterals(secrets: Secrets, config: Config, request: Operation, env: NodeJS.ProcessEnv): void {
  const helpers = [...(config.setup ?? []), ...(request.before ?? [])];
  // What `save` has under a secret's name is only the place of one.
  const sent = { ...request, before: helpers.map(({ save, ...helper }) => helper), audiences: config.audiences };
  const everyVars = (config.apps ?? []).map(({ vars = {} }) => vars);
  const texts = places(config as Json).flatMap(({ pointer, value }) =>
    typeof value === "string" ? [{ value, isRun: isCommand(pointer.split("/").slice(1)) }] : [],
  );

  for (const vars of everyVars) addFields(secrets, vars);
  for (const vars of [{}, ...everyVars]) {
    for (const url of [request.path, request.otherPath, ...helpers.map(({ path }) => path)])
      addQuery(secrets, String(filled(url ?? "", vars)));
    addFields(secrets, filled(sent as Json, vars));
  }
  for (const { value, isRun } of texts) {
    if (isRun) addCommand(secrets, value, env);
    else if (/^(\/|https?:)/.test(value)) addQuery(secrets, value);
    if (!isRun) addFound(secrets, value, nameOf);
  }
  for (const { value } of places([config, request] as Json)) {
    if (typeof value === "string") secrets.resourceIds.addOwnUrls(value);
  }
  if (texts.some(({ isRun }) => isRun)) addEnvironment(secrets, env);
}
