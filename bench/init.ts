// Checks the bodies that `init` writes for a folder of OpenAPI documents, with a validator that `init` does not use.
// Usage: tsx bench/init.ts FOLDER [--unkeyed], where --unkeyed takes every write operation.
import { randomUUID } from "node:crypto";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { unescape as percentDecode } from "node:querystring";
import $RefParser from "@apidevtools/json-schema-ref-parser";
import { Ajv2020 } from "ajv/dist/2020.js";
import formats from "ajv-formats";
import jsonpointer from "jsonpointer";
import { parse } from "yaml";
import { keyedOperations, startingConfig } from "../api/init.ts";
import { referencesIn } from "../base/document.ts";
import { isObject, type Json, type JsonObject } from "../base/json.ts";
import { newMarker } from "../base/random.ts";
import { requestSchema } from "../spec/operation.ts";
import { mapStrings } from "../spec/template.ts";

const [folder, flag] = process.argv.slice(2);
if (!folder) throw new Error("Name a folder of OpenAPI documents.");

const at = (value: Json | undefined, ...steps: string[]): JsonObject =>
  steps.reduce((one: JsonObject, step) => (one[step] ?? {}) as JsonObject, (value ?? {}) as JsonObject);

/** Rewrites in place what OpenAPI means otherwise than JSON Schema does. */
function toJsonSchema(document: JsonObject): void {
  const seen = new Set<Json>([document]);
  for (const one of seen) {
    for (const child of Object.values(one as JsonObject)) if (child && typeof child === "object") seen.add(child);
    if (!isObject(one)) continue;
    for (const [flag, bound] of [
      ["exclusiveMinimum", "minimum"],
      ["exclusiveMaximum", "maximum"],
    ] as const) {
      if (one[flag] === true) one[flag] = one[bound] as Json;
      if (one[flag] === false) delete one[flag];
    }
    if (typeof one.nullable === "boolean" && !one.type) delete one.nullable;
    for (const name of ["id", "$id"]) if (typeof one[name] === "string") delete one[name];
    if (Array.isArray(one.required))
      one.required = one.required.filter((name) => !at(one, "properties", String(name)).readOnly);
  }
}

/** A document in one piece, in which a remote or broken `$ref` allows anything. */
async function bundled(file: string): Promise<JsonObject> {
  const document = await $RefParser.parse(file);
  const references: { $ref?: string }[] = referencesIn(document);
  const isBroken = ($ref: string): boolean =>
    $ref.startsWith("#/") && jsonpointer.get(document, percentDecode($ref.slice(1))) === undefined;
  for (const one of references) if (one.$ref?.startsWith("http") || isBroken(one.$ref ?? "")) delete one.$ref;
  const isWhole = references.every(({ $ref = "#" }) => $ref.startsWith("#"));
  return (isWhole ? document : await $RefParser.bundle(file, document, { resolve: { http: false } })) as JsonObject;
}

/** The place of an operation's body schema in a bundled document, as a `$ref`. */
function schemaOf(document: JsonObject, title: string, mediaType: RegExp): string | undefined {
  const [method = "", path = ""] = title.split(" ");
  const step = (name: string): string => encodeURIComponent(name.replaceAll("~", "~0").replaceAll("/", "~1"));
  const real = (place: string): string => {
    const { $ref } = at(jsonpointer.get(document, decodeURIComponent(place)));
    return typeof $ref === "string" ? real($ref.slice(1)) : place;
  };
  const get = (place: string): JsonObject => at(jsonpointer.get(document, decodeURIComponent(real(place))));
  const operation = real(`${real(`/paths/${step(path)}`)}/${method.toLowerCase()}`);
  const body = real(`${operation}/requestBody`);
  const type = Object.keys(at(get(body), "content")).find((name) => mediaType.test(name));
  const holders = type
    ? [`${body}/content/${step(type)}`]
    : Object.keys(at(get(operation), "parameters"))
        .map((index) => real(`${operation}/parameters/${index}`))
        .filter((one) => get(one).in === "body");
  return holders.filter((one) => get(one).schema).map((one) => `api#${one}/schema`)[0];
}

/** Nothing, if ajv cannot compile the schema. */
function check(ajv: Ajv2020, $ref: string, body: Json): boolean | undefined {
  try {
    return ajv.validate({ $ref }, body);
  } catch {
    return undefined;
  }
}

for (const name of readdirSync(folder).filter((one) => /\.(json|ya?ml)$/.test(one))) {
  const file = join(folder, name);
  const document = await bundled(file);
  toJsonSchema(document);
  const ajv = new Ajv2020({ strict: false, validateSchema: false, unicodeRegExp: false, logger: false });
  formats.default(ajv).addSchema(document, "api");

  const writes = Object.keys(at(document, "paths")).flatMap((path) =>
    ["post", "put", "patch", "delete"]
      .filter((method) => at(document, "paths", path)[method])
      .map((method) => `${method.toUpperCase()} ${path}`),
  );
  const titles = flag === "--unkeyed" ? writes : keyedOperations(file).keyed.map(({ operation }) => operation);
  const count = {
    valid: 0,
    invalid: 0,
    "invalid without a warning": 0,
    "with no schema to check": 0,
    "with no marker": 0,
  };
  for (let from = 0; from < titles.length; from += 100) {
    const some = titles.slice(from, from + 100);
    const { text, warnings } = startingConfig(file, some, "onceproof.yaml");
    const config = parse(text);
    for (const [index, entry] of Object.values<JsonObject>(config.operations ?? [config.request]).entries()) {
      const [title, { override = config.override, ...settings }] = [some[index] as string, entry];
      const { body, marker, encoding = "json", contentType } = requestSchema.parse(settings);
      if (!marker && !JSON.stringify(body ?? "").includes("{{marker}}")) count["with no marker"]++;
      const type = {
        json: contentType ? /json/ : /^application\/json|\*/,
        form: /urlencoded/,
        multipart: /multipart/,
        xml: /^$/,
      };
      const $ref = schemaOf(document, title, type[encoding]);
      const isOptional = !at(document, "paths", title.replace(/^\w+ /, ""), "delete", "requestBody").required;
      if (!$ref || (!body && title.startsWith("DELETE") && isOptional)) {
        count["with no schema to check"]++;
        continue;
      }
      const sent = mapStrings(body ?? null, (one) =>
        one.replace("{{marker}}", newMarker()).replace(/\{\{\w+\}\}/, randomUUID()),
      );
      const { field, maxLength = 36 } = at(override, "key");
      if (field)
        jsonpointer.set(sent as object, String(field).replace(/^\/?/, "/"), randomUUID().slice(0, Number(maxLength)));
      const isValid = check(ajv, $ref, sent);
      if (isValid === undefined) {
        count["with no schema to check"]++;
        continue;
      }
      count[isValid ? "valid" : "invalid"]++;
      if (isValid) continue;
      console.log(`  ${title}: ${ajv.errorsText().slice(0, 200)}`);
      const isWarned = warnings.some(
        (one) => one.startsWith(`${title}: `) && /No body that fits|not checked|left out/.test(one),
      );
      if (!isWarned) count["invalid without a warning"]++;
    }
  }
  console.log(
    `${name}: ${titles.length} operations; ${Object.entries(count)
      .map(([what, n]) => `${n} ${what}`)
      .join(", ")}`,
  );
}
