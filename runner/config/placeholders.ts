import { isContainer, type Json, merge, places } from "../../base/json.ts";
import { Problem } from "../../base/problem.ts";
import type { Addressing } from "../../spec/addressing.ts";
import type { Helper, Operation } from "../../spec/operation.ts";
import type { Spec } from "../../spec/read-contract.ts";
import { isPlaceholder, placeholdersIn, savedBy } from "../../spec/template.ts";
import type { App } from "./apps.ts";
import { SetupProblem } from "./operations.ts";
import type { Config } from "./schema.ts";

const BUILT_IN = ["marker", "uuid", "text"];

const usesMarker = (template: Json): boolean => placeholdersIn(template).has("marker");

/** An operation with no `{{marker}}` anywhere is counted by the last value that it takes from `before`, or by `{{uuid}}`. */
export function withCountedBy(operation: Operation): Operation {
  const { path = "", body = {}, before, marker } = operation;
  if (marker !== undefined || usesMarker([path, body])) return operation;
  const used = placeholdersIn([path, body]);
  const name = ["uuid", ...savedBy(before)].findLast((one) => used.has(one));
  return name === undefined ? operation : { ...operation, marker: `{{${name}}}` };
}

interface Template {
  /** How a message names it. */
  where: string;
  texts: (string | undefined)[];
  body?: Json;
  /** The names that it may use, on top of an app's `vars`. */
  known: string[];
  isSetup?: boolean;
}

function checkTemplate({ where, texts, body = {}, known, isSetup }: Template, { name, vars }: App): void {
  const Mistake = isSetup ? SetupProblem : Problem;
  const missing = [...placeholdersIn([texts as Json, body])].find(
    (one) => !known.includes(one) && !Object.hasOwn(vars, one),
  );
  if (missing) {
    const setting = missing === "id" ? "ONCEPROOF_APP_ID, or `id`" : `\`vars.${missing}\``;
    throw new Mistake(
      `${where} uses {{${missing}}}, which ${name} lacks. Set ${setting} in \`apps\`, or \`save\` it in \`setup\` or \`before\`.`,
    );
  }
  // A string that is one placeholder and no more takes its value's type.
  const inner = places(body).flatMap(({ value }) =>
    typeof value === "string" && !isPlaceholder(value) ? [value] : [],
  );
  const odd = [...placeholdersIn([texts as Json, inner])].find(
    (one) => !known.includes(one) && (vars[one] === null || isContainer(vars[one])),
  );
  if (odd)
    throw new Mistake(`${where} has {{${odd}}} in a text, but \`vars.${odd}\` of ${name} is not text or a number.`);
}

function helperTemplates(setting: string, helpers: Helper[] = [], known: string[]): Template[] {
  return helpers.map(({ path, headers = {}, body }, at) => ({
    where: `\`${setting}[${at}]\``,
    texts: [path, ...Object.values(headers)],
    body,
    known: [...known, ...savedBy(helpers.slice(0, at))],
    isSetup: setting === "setup",
  }));
}

function checkNames(setup: Helper[] | undefined, before: Helper[] | undefined): void {
  const taken = [...savedBy(setup), ...savedBy(before)].find((name) => [...BUILT_IN, "key"].includes(name));
  if (taken) throw new Problem(`\`save\` names ${taken}, which onceproof fills in itself. Choose another name.`);
  const twice = savedBy(before).find((name) => savedBy(setup).includes(name));
  if (twice) throw new Problem(`\`setup\` and \`before\` both save ${twice}. Choose another name for one.`);
}

/** Something in its calls tells them apart, so that their sends can be counted. */
export const isMarked = ({ path = "", body = {}, marker }: Operation): boolean =>
  marker !== undefined || usesMarker([path, body]);

/** One of several operations may go without a marker, and is then judged by its replies. */
function checkMarker(operation: Operation, isOneOfSeveral: boolean): void {
  const { before, marker } = operation;
  if (!isMarked(operation) && !isOneOfSeveral) {
    throw new Problem(
      '`request.body` has no "{{marker}}". Put it in a text field, in quotes, to tell calls apart. ' +
        "If there is none, have `before` make a new resource for each call, and use its id.",
    );
  }
  const changing = ["marker", "uuid", ...savedBy(before)];
  if (marker !== undefined && !changing.some((name) => placeholdersIn(marker).has(name))) {
    throw new Problem(
      '`marker` would be the same for every call. Name a value that `before` saves, as in "{{charge}}".',
    );
  }
}

/** Refuses a request that could not be filled in, or whose calls could not be told apart. */
export function checkRequest(
  { contract, operation }: Spec,
  { setup, operations }: Config,
  addressing: Addressing,
  apps: App[],
): void {
  const { path, body = {}, before, marker, otherPath, detailed, vary } = operation;
  if (!path) throw new Problem("The contract names no call. Set `request.path` and `request.body`.");
  checkNames(setup, before);
  checkMarker(operation, operations !== undefined);

  const ofApp = [...BUILT_IN, ...savedBy(setup)];
  const ofCall = [...ofApp, ...savedBy(before)];
  const addressed = Object.keys(addressing.address(body, 0, addressing.forms[0]).values);
  const carried = contract.key.path ? [contract.key.path] : [];
  for (const app of apps) {
    const templates = [
      ...helperTemplates("setup", setup, [...BUILT_IN, "key"]),
      ...helperTemplates("before", before, ofApp),
      { where: "The request", texts: [path, otherPath, marker], body, known: [...ofCall, ...addressed, ...carried] },
      { where: "A header", texts: Object.values(app.headers), known: [...ofCall, "key"] },
    ];
    for (const template of templates) checkTemplate(template, app);
  }

  const open = /(?<!\{)\{([^{}]+)\}(?!\})/.exec(path);
  if (open) {
    throw new Problem(`\`request.path\` still has ${open[0]}. Put a real value there, or {{${open[1]}}} and a var.`);
  }
  const known = new Set(places(merge(body, detailed)).map(({ pointer }) => pointer));
  const stray = vary?.find((pointer) => !known.has(pointer));
  if (stray) throw new Problem(`\`request.vary\` names ${stray}, which is not in \`request.body\`.`);
}
