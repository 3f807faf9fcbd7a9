import { dirname, relative, resolve } from "node:path";
import { unescape as percentDecode } from "node:querystring";
import jsonpointer from "jsonpointer";
import stripJsonComments from "strip-json-comments";
import type { Document, LineCounter } from "yaml";
import type * as z from "zod";
import { ExactNumber } from "./exact-number.ts";
import { isObject, type Json, type JsonObject, places } from "./json.ts";
import { parseExactJson } from "./json-text.ts";
import { yaml } from "./on-demand.ts";
import { Problem, reasonOf } from "./problem.ts";
import { readText } from "./read-text.ts";
import { getKeyPath, resolveScalar, type ScalarRole } from "./yaml-scalars.ts";

type Path = readonly PropertyKey[];

/** Data that remembers where it came from. */
export interface Source {
  data: unknown;
  /** Names the place of a value, for errors: `onceproof.yaml:12`. */
  locate(path: Path): string;
}

export function sourceOf(data: unknown, name: string): Source {
  return { data, locate: () => name };
}

function offsetOf(document: Document, path: Path): number {
  if (path.length === 0) return 0;
  const { isMap, isNode, isScalar } = yaml();
  const parent = document.getIn(path.slice(0, -1), true);
  const node = isMap(parent)
    ? parent.items.find(({ key }) => isScalar(key) && String(key.value) === path.at(-1))?.key
    : document.getIn(path, true);
  return (isNode(node) ? node.range?.[0] : undefined) ?? offsetOf(document, path.slice(0, -1));
}

/** JSON with its comments blanked, line for line, since YAML would take them for names. Any other text stays. */
function withoutComments(text: string): string {
  if (!/^\s*[{/]/.test(text)) return text;
  const json = stripJsonComments(text, { trailingCommas: true });
  try {
    JSON.parse(json);
    return json;
  } catch {
    return text;
  }
}

/**
 * Reads a YAML or JSON file. `getRole` says how the scalar at a key path is read. `adjust` may change the parsed nodes
 * before they become data.
 */
export function readYaml(
  file: string,
  what: string,
  getRole: (keys: string[]) => ScalarRole,
  adjust?: (document: Document, lines: LineCounter) => void,
): Source {
  const { LineCounter, parseDocument, visit } = yaml();
  const lines = new LineCounter();
  const options = { lineCounter: lines, intAsBigInt: true, merge: true, prettyErrors: false };
  const text = withoutComments(readText(file, what).replace(/\r\n?/g, "\n"));
  const document = parseDocument(text, { ...options, logLevel: "error" });
  const at = (offset: number): string => `${file}:${lines.linePos(offset).line}`;
  const [error] = document.errors;
  if (error) {
    // The offending line is not shown, since it may hold a credential.
    const isBare = /[:,[] +(\$\{|\{\{)/.test(text.split("\n")[lines.linePos(error.pos[0]).line - 1] ?? "");
    const advice = isBare ? " Put a variable or a placeholder in quotes." : "";
    throw new Problem(`${at(error.pos[0])}: the ${what} is not valid YAML or JSON: ${error.message}.${advice}`);
  }
  try {
    visit(document, {
      Scalar(position, node, ancestors) {
        if (typeof node.value === "string") return;
        const keys = getKeyPath(ancestors);
        const refuse = (cause: string): never => {
          throw new Problem(`${at(node.range?.[0] ?? 0)}: ${cause}`);
        };
        node.value = resolveScalar(node, position === "key" ? "text" : getRole(keys), keys, refuse);
      },
    });
    adjust?.(document, lines);
    return { data: document.toJS({ maxAliasCount: 1000 }), locate: (path) => at(offsetOf(document, path)) };
  } catch (error) {
    throw error instanceof Problem ? error : new Problem(`${file}: cannot read the ${what}: ${reasonOf(error)}.`);
  }
}

/** Returns the role of the scalar at `keys` in an OpenAPI document. */
export const getOpenApiRole = (keys: string[]): ScalarRole =>
  keys.some((key) => /^(x-)?examples?$/.test(key)) ? "example" : "setting";

/** Parses an OpenAPI document in JSON, in which the numbers of examples keep their text. */
function parseWithExactExamples(text: string): Json {
  const document = parseExactJson(text) ?? JSON.parse(text);
  for (const { pointer, value } of places(document)) {
    if (value instanceof ExactNumber && getOpenApiRole(pointer.split("/")) === "setting") {
      jsonpointer.set(document, pointer, Number(value));
    }
  }
  return document;
}

type JsonParser = (text: string) => Json;

function readData(file: string, parseJsonText: JsonParser): unknown {
  try {
    // Published documents run to megabytes, where JSON.parse is a hundred times faster than the YAML parser.
    return parseJsonText(readText(file, "OpenAPI file"));
  } catch {
    return readYaml(file, "OpenAPI file", getOpenApiRole).data;
  }
}

/** Every object in some data that has a `$ref`. YAML's aliases can make one appear twice, or within itself. */
export function referencesIn(data: unknown): { $ref: string }[] {
  const seen = new Set([data]);
  for (const one of seen) for (const child of Object.values(one ?? {})) if (typeof child === "object") seen.add(child);
  return [...seen].filter((one): one is { $ref: string } => isObject(one) && typeof one.$ref === "string");
}

/** Where a document holds the other files that it refers to. */
export const LINKED = "x-onceproof-files";

/**
 * Puts the files that relative `$ref`s name into a document, points those `$ref`s there, and says what it left out.
 * The `$ref` library bundles only asynchronously, and a config is read synchronously.
 */
export function linkFiles(document: JsonObject, file: string, parseJsonText: JsonParser = JSON.parse): string[] {
  const files = new Map<string, unknown>([[resolve(file), document]]);
  const gaps = new Set<string>();
  const linked: JsonObject = {};
  const nameOf = (path: string): string => relative(dirname(file), path).replace(/[\\/]/g, ":");
  const load = (path: string): unknown => {
    try {
      if (!/\.(json|ya?ml)$/i.test(path)) throw new Problem(`${path} is not a JSON or YAML file.`);
      linked[nameOf(path)] = readData(path, parseJsonText) as Json;
    } catch (error) {
      gaps.add(`${reasonOf(error)} What a $ref takes from it is left out.`);
    }
    return linked[nameOf(path)];
  };
  for (const [from, data] of files) {
    for (const reference of referencesIn(data)) {
      const [address = "", fragment = ""] = reference.$ref.split("#");
      if (/^([a-z][a-z\d+.-]*:|[\\/])/i.test(address)) {
        gaps.add(
          `${address} is not a relative $ref, and is never fetched. Save it beside the document, and refer to that.`,
        );
        continue;
      }
      const path = address ? resolve(dirname(from), percentDecode(address)) : from;
      if (!files.has(path)) files.set(path, load(path));
      const root =
        files.get(path) === document ? "" : `/${LINKED}/${encodeURIComponent(nameOf(path).replaceAll("~", "~0"))}`;
      if (files.get(path) !== undefined) reference.$ref = `#${root}${fragment}`;
    }
  }
  if (Object.keys(linked).length > 0) document[LINKED] = linked;
  return [...gaps];
}

/** An OpenAPI document of any version with the files that it refers to, and what could not be read of those. */
export function readLinkedOpenApi(
  file: string,
  parseJsonText: JsonParser = parseWithExactExamples,
): { document: JsonObject; gaps: string[] } {
  const document = readData(file, parseJsonText);
  if (isObject(document) && (document.openapi ?? document.swagger) !== undefined) {
    return { document, gaps: linkFiles(document, file, parseJsonText) };
  }
  throw new Problem(
    `${file} is not an OpenAPI document: it has no \`openapi\` or \`swagger\` version at its top level.`,
  );
}

/** Reads a document for its schemas. Its examples are not used, so the fastest parser will do. */
export const readOpenApi = (file: string): JsonObject => readLinkedOpenApi(file, JSON.parse).document;

/** Of the ways in which a value fits no choice of a union, the one that came nearest. */
function nearest(issue: z.core.$ZodIssue): z.core.$ZodIssue {
  if (issue.code !== "invalid_union") return issue;
  const isOtherShape = ({ code, path }: z.core.$ZodIssue): boolean =>
    path.length === 0 && (code === "invalid_type" || code === "invalid_value");
  const [inner] = issue.errors.filter((all) => !all.some(isOtherShape)).sort((a, b) => a.length - b.length);
  const chosen = inner && mostTelling(inner);
  if (chosen) return nearest({ ...chosen, path: [...issue.path, ...chosen.path] });
  const shapes = issue.errors.flat().map(({ message }) => message.replace(/^.*?expected |, received.*$/g, ""));
  return { ...issue, message: `expected ${[...new Set(shapes)].join(" or ")}` };
}

/** A misspelt key also shows up as a missing one, and the spelling is the cause. */
function mostTelling(issues: z.core.$ZodIssue[]): z.core.$ZodIssue | undefined {
  return issues.find(({ code }) => code === "unrecognized_keys") ?? issues[0];
}

/** Checks data against a schema, and names the first mistake with its place. */
export function validate<T>(schema: z.ZodType<T>, { data, locate }: Source): T {
  // Compiling a schema takes longer than checking one document against it.
  const result = schema.safeParse(data, { jitless: true });
  if (result.success) return result.data;
  const issue = nearest(mostTelling(result.error.issues) as z.core.$ZodIssue);
  const path = issue.code === "unrecognized_keys" ? [...issue.path, ...issue.keys.slice(0, 1)] : issue.path;
  const name = path.map((step) => (typeof step === "number" ? `[${step}]` : `.${String(step)}`)).join("");
  const mistake =
    issue.code === "unrecognized_keys"
      ? `unknown key "${name.slice(1)}". Check its spelling and indentation`
      : [name.slice(1), issue.message.replace("Invalid input: ", "")].filter(Boolean).join(": ");
  throw new Problem(`${locate(path)}: ${mistake}.`);
}

/** Reads a JSON file that onceproof wrote. */
export function readJson<T>(file: string, what: string, schema: z.ZodType<T>): T {
  const text = readText(file, what);
  let data: unknown;
  try {
    data = JSON.parse(text);
  } catch {
    throw new Problem(`The ${what} ${file} is not valid JSON. Restore it, or name another file.`);
  }
  if (isObject(data) && typeof data.format === "number" && data.format > 1) {
    throw new Problem(`The ${what} ${file} has format ${data.format}, from a newer onceproof. Upgrade to read it.`);
  }
  return validate(schema, sourceOf(data, `${file} is not a ${what}`));
}
