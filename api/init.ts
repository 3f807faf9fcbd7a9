import { dirname, relative, resolve } from "node:path";
import { unescape as percentDecode } from "node:querystring";
import { LINKED, readLinkedOpenApi, referencesIn } from "../base/document.ts";
import type { JsonObject } from "../base/json.ts";
import { Problem } from "../base/problem.ts";
import { lookUp } from "../spec/refs.ts";
import { configFor, type StartingConfig } from "./init/config.ts";
import { carriersIn, keyPlaceOf } from "./init/keys.ts";
import { type Described, writeOperations } from "./init/operations.ts";

/** As many as a config may have. */
const MAX_OPERATIONS = 100;
const MAX_NAMED = 10;

const some = (names: string[]): string =>
  names.slice(0, MAX_NAMED).join(", ") + (names.length > MAX_NAMED ? ` and ${names.length - MAX_NAMED} more` : "");

function read(file: string): { document: JsonObject; operations: Described[]; warnings: string[] } {
  const { document, gaps } = readLinkedOpenApi(file);
  const broken = [...new Set(referencesIn(document).map(({ $ref }) => $ref))]
    .filter(($ref) => $ref.startsWith("#") && lookUp(document, $ref) === undefined)
    .map(($ref) =>
      percentDecode($ref).replace(new RegExp(`^#/${LINKED}/([^/]*)`), (_, name) => `${name.replaceAll(":", "/")}#`),
    );
  const warnings = broken.length > 0 ? [...gaps, `These $refs lead nowhere, and are left out: ${some(broken)}.`] : gaps;
  return { document, operations: writeOperations(document), warnings };
}

export interface Listing {
  /** Each as "POST /path", with where the key goes. */
  keyed: { operation: string; carrier: string }[];
  warnings: string[];
}

/** The write operations of a document that take a key. */
export function keyedOperations(file: string): Listing {
  const { operations, warnings } = read(file);
  const keyed = operations.flatMap((one) => {
    const key = keyPlaceOf(one);
    return key ? [{ operation: one.title, carrier: carriersIn(key) + (key.isGuess ? " (a guess)" : "") }] : [];
  });
  return { keyed, warnings };
}

export const noKeyIn = (file: string): string =>
  `No write operation in ${file} names an idempotency key. If one takes the Idempotency-Key header all the same, name it with --operation "POST /path".`;

function named(operations: Described[], wanted: string): Described | undefined {
  const [path = "", method = "POST"] = wanted.trim().split(/\s+/).reverse();
  return operations.find(
    (one) => one.definition.operationId === wanted || (one.method === method.toUpperCase() && one.path === path),
  );
}

/** A starting config, to be saved as `to`: for all keyed operations, or for some given as "POST /path" or by operationId. */
export function startingConfig(file: string, wanted: string[] | "all", to: string): StartingConfig {
  const { document, operations, warnings } = read(file);
  const problem = (text: string): never => {
    throw new Problem([text, ...warnings].join("\n"));
  };
  const one = (name: string): Described =>
    named(operations, name) ??
    problem(`${file} has no write operation "${name}". Leave --operation out to list the keyed ones.`);
  const all = wanted === "all" ? operations.filter(keyPlaceOf) : [...new Set(wanted.map(one))];
  if (all.length === 0) problem(noKeyIn(file));
  const rest = all.slice(MAX_OPERATIONS).map(({ title }) => title);
  if (rest.length > 0) {
    warnings.push(
      `A config holds ${MAX_OPERATIONS} operations. Write another with --operation for the rest: ${some(rest)}.`,
    );
  }
  return configFor({
    document,
    file: relative(dirname(resolve(to)), resolve(file)),
    operations,
    chosen: all.slice(0, MAX_OPERATIONS),
    isList: wanted === "all" || all.length > 1,
    warnings,
  });
}
