import jsonpointer from "jsonpointer";
import { type Body, type Json, merge } from "../../base/json.ts";
import { keyPointer } from "../../spec/carriers.ts";
import type { Operation } from "../../spec/operation.ts";
import { fill, fillText, placeholdersIn, renamed, savedBy, uuidOf } from "../../spec/template.ts";
import type { Settings } from "../config/settings.ts";

export interface Wanted {
  /** With what the operation adds for comparing bodies, and addressed in its fullest form. */
  detailed?: boolean;
  /** Without what the operation says that a valid call has. */
  invalid?: boolean;
  /** One of the addressing's forms. */
  form?: string;
  /** To the operation's other path, with that path's own body if it has one. */
  isOtherPath?: boolean;
}

export interface Content {
  path: string;
  body: Body;
  /** Calls of one shape make equally many deliveries. */
  shape: string;
  /** How many it reaches, where that is known. */
  reach?: number;
}

/** The placeholder for a value that `before` saves for this marker. A new marker thus asks for new values. */
export const savedFor = (name: string, marker: string): string => `${name}.for.${marker}`;
export const markerOfSaved = (placeholder: string): string | undefined => /\.for\.(\w{16})$/.exec(placeholder)?.[1];

/** What its calls are counted by stands in the path, so another body for one path cannot be counted apart. */
export function isCountedByPath({ path = "", body = {}, marker = "{{marker}}" }: Operation): boolean {
  const isIn = (template: Json): boolean =>
    [...placeholdersIn(marker)].some((name) => placeholdersIn(template).has(name));
  return !isIn(body) || (isIn(path) && !placeholdersIn(marker).has("marker"));
}

export function contentFor(
  {
    contract,
    operation,
    addressing,
    apps,
    config,
  }: Pick<Settings, "config" | "contract" | "operation" | "addressing" | "apps">,
  { app, marker, text }: { app: number; marker: string; text: string },
  { detailed, invalid, form, isOtherPath }: Wanted = {},
): Content {
  const patch = detailed ? operation.detailed : invalid ? operation.invalid : undefined;
  const unaddressed = merge((isOtherPath && operation.otherPathBody) || operation.body || {}, patch) as Body;
  const usual = addressing.forms.at(detailed ? -1 : 0) as string;
  const { template, values: own, shape, reach } = addressing.address(unaddressed, app, form ?? usual);
  const vars = Object.entries(apps[app]?.vars ?? {}).filter(([name]) => !savedBy(config.setup).includes(name));
  const values = { ...Object.fromEntries(vars), marker, uuid: uuidOf(marker), text, ...own };

  const saved = savedBy(operation.before);
  const bound = <T extends Json>(one: T): T =>
    saved.length > 0 ? renamed(one, saved, (name) => savedFor(name, marker)) : one;
  const body = fill(bound(template), values);
  // The key is the scenario's to set, even where the config's body has an example of one.
  const keyField = keyPointer(contract);
  if (keyField) jsonpointer.set(body, keyField, undefined);
  const path = fillText(bound((isOtherPath ? operation.otherPath : operation.path) ?? "/"), values, encodeURIComponent);
  return { path, body, shape: isOtherPath ? "other path" : shape, reach };
}
