import { isIdName, isOneTimeCodeName, looksRandom, mayBeSecret } from "../../base/secrets/names.ts";
import type { Secrets } from "../../base/secrets/secrets.ts";
import type { Helper } from "../../spec/operation.ts";
import { placeholdersIn } from "../../spec/template.ts";
import { credentialIn } from "../config/apps.ts";
import type { Settings } from "../config/settings.ts";

/** A value that a request of `setup` or `before` saved. */
export interface SavedValue {
  name: string;
  source: NonNullable<Helper["save"]>[string];
  text: string;
}

/** A shorter number, or a shorter text, could occur inside another by chance. */
const MIN_SUBSTRING_DIGITS = 12;
const MIN_SUBSTRING_LENGTH = 6;
const ORDINARY_NAME = /(number|reference|amount|total|price|balance|quantity|version|count|currency|status|location)$/i;

/** Classifies a saved value by its own name, and by the name of its field, header or cookie. */
function classifySavedValue({ name, source }: SavedValue, secrets: Secrets): "secret" | "id" | "ordinary" | "unknown" {
  const sourceName = typeof source === "string" ? source.replace(/.*\//, "") : String(Object.values(source)[0]);
  const names = [name, sourceName];
  if (typeof source === "string" && sourceName === "id" && !isOneTimeCodeName(name)) return "id";
  const isCookie = typeof source === "object" && "cookie" in source;
  if (isCookie || names.some((each) => secrets.secrecyOf(each) === "secret" || isOneTimeCodeName(each)))
    return "secret";
  if (names.some(isIdName)) return "id";
  return names.some((each) => ORDINARY_NAME.test(each)) ? "ordinary" : "unknown";
}

/** Masks a value that `setup` saved as `${PREFIX_NAME}`, unless it is short and not a code or a credential. */
export function registerSetupValue(saved: SavedValue, prefix: string, secrets: Secrets): void {
  const variable = `${prefix}_${saved.name}`;
  const value = credentialIn(saved.text);
  const kind = classifySavedValue(saved, secrets);
  const isShort = value.length < (/^\d+$/.test(value) ? MIN_SUBSTRING_DIGITS : MIN_SUBSTRING_LENGTH);
  if (kind !== "secret" && !mayBeSecret(value) && !(kind === "unknown" && /^\d{4,}$/.test(value))) return;
  if (isShort) secrets.addSaved(variable, value);
  else secrets.addApart(variable, value);
}

/** Masks a value that `before` saved if it is a code or a credential. A resource's id stays readable. */
export function registerBeforeValue(saved: SavedValue, { operation, secrets }: Settings): void {
  const { name, text } = saved;
  const variable = `ONCEPROOF_${name}`;
  const isCountedBy = placeholdersIn(operation.marker ?? "").has(name);
  const namedKind = classifySavedValue(saved, secrets);
  const kind = isCountedBy && namedKind !== "secret" ? "id" : namedKind;
  const isKey = secrets.secrecyOf(name) === "maybe" && looksRandom(text);
  if (kind === "secret" || isKey || (kind === "unknown" && /^\d{4,8}$/.test(text))) {
    secrets.addSaved(variable, credentialIn(text));
    return;
  }
  if (kind === "id") secrets.resourceIds.add(text);
  for (const { value } of secrets.find(text)) secrets.addSaved(`${variable}_TOKEN`, value);
}
