import { looksRandom, mayBeSecret, secrecyOf } from "../../base/secrets/names.ts";
import type { Secrets } from "../../base/secrets/secrets.ts";
import { bundledContract } from "../../spec/load.ts";

/** A shorter value is a secret only if its name says so. */
const SOME_LENGTH = 8;

const NUMBER = /^-?\d{1,12}(\.\d+)?$/;
const ADDRESS = /^(localhost|\d+(\.\d+){3}|\[[\da-f:]+\]|([a-z\d-]+\.)+[a-z]{2,12})(:\d+)?$|^[a-z\d-]*:\d{2,5}$/;
const PATH = /^(~|\.{1,2})?\/[\w./@{} -]*$|^[\w./-]+\.(ya?ml|json|pem|crt|key|[cm]?[jt]s|log|txt)$/;
const SETTING = /^(production|development|staging|faketime|[\w-]*idempotency[\w-]*|\d{4}-\d\d-\d\d(\.[a-z]+)?)$/i;

/** A URL's or a path's parts that look like a token, as a webhook's last part does. A UUID is taken for an id. */
const tokensIn = (path: string): string[] =>
  path.split("/").filter((part) => /[A-Za-z\d]{20}/.test(part) && looksRandom(part));

const isUrl = (value: string): boolean => /^[a-z][a-z\d+:.-]*:\/\/\S+$/i.test(value);
const isPath = (value: string): boolean => PATH.test(value) && tokensIn(value).length === 0;
const isPlainlyPublic = (value: string): boolean =>
  NUMBER.test(value) ||
  ADDRESS.test(value) ||
  SETTING.test(value) ||
  isPath(value) ||
  bundledContract(value) !== undefined;

/** Adds what a text's own names and shapes give away, as it is written and as it is meant. */
export function addFound(secrets: Secrets, text: string, nameOf: (name?: string) => string): void {
  // A random segment with no credential word before it may be an account's id, or a directory.
  const urlTokens = secrets.findUrlTokens(text).filter(({ urlContext }) => urlContext === "credential");
  for (const { name, value } of secrets.find(text, urlTokens)) {
    if (value.includes("{{") || value.includes("$(")) continue;
    secrets.addApart(nameOf(name), value);
    if (value.includes("%")) secrets.addApart(nameOf(name), new URLSearchParams(`v=${value}`).get("v") ?? "");
  }
}

/** Takes a variable that the config names for a secret, unless it is plainly none. Of a URL, only its credentials are. */
export function addVariable(secrets: Secrets, name: string, value: string): void {
  const isNamed = secrecyOf(name) !== "public";
  const isAddress = isUrl(value) || (value.startsWith("/") && value.includes("?"));
  if (isNamed || !(isAddress || value.length < SOME_LENGTH || isPlainlyPublic(value))) secrets.add(name, value);
  addFound(secrets, value, (part = "SECRET") => `${name}_${part}`);
  if (isAddress)
    for (const token of tokensIn(value.replace(/^.*?\/\/[^/]*|\?.*/g, ""))) secrets.addApart(`${name}_TOKEN`, token);
  // A log is cut by lines, and may keep only some of a key's.
  const lines = value.includes("\n") ? value.split(/\s*\n\s*/) : [];
  for (const line of lines.filter(looksRandom)) secrets.add(name, line);
}

/** A command inherits the whole environment, and its log may echo any of it. */
export function addEnvironment(secrets: Secrets, env: NodeJS.ProcessEnv): void {
  for (const [name, value = ""] of Object.entries(env)) {
    const isNamed = secrecyOf(name) !== "public" && value.length >= 6 && mayBeSecret(value) && !isPath(value);
    if (isNamed) addVariable(secrets, name, value.trim());
    else addFound(secrets, value, (part = "SECRET") => `${name}_${part}`);
  }
}

/** Adds the secrets that a shell command holds, and the variables that it reads. */
export function addCommand(secrets: Secrets, command: string, env: NodeJS.ProcessEnv): void {
  for (const [, name = ""] of command.matchAll(/\$\{?([A-Za-z_]\w*)/g))
    addVariable(secrets, name, env[name]?.trim() ?? "");
  for (const [, name = "", word = ""] of command.matchAll(
    /(?<![^\s;&(])([A-Z_][A-Z\d_]*)=("[^"]*"|'[^']*'|[^\s;]*)/g,
  )) {
    const value = word.replace(/^(["'])(.*)\1$/s, "$2");
    const isLiteral = word.startsWith("'") || !/\$[{(A-Za-z_]|`/.test(value);
    const isSecret = secrecyOf(name) === "public" ? looksRandom(value) : mayBeSecret(value);
    if (isLiteral && isSecret) addVariable(secrets, name, value);
  }
  for (const [, password = ""] of command.matchAll(/ (?:-u|--user)[ =]["']?[^\s:]*:([^\s"'$]{4,})/g)) {
    secrets.addApart("ONCEPROOF_PASSWORD", password);
  }
  addFound(secrets, command, (name = "SECRET") => `ONCEPROOF_${name.replace(/^-+/, "")}`);
}
