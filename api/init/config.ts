import { LINKED } from "../../base/document.ts";
import type { JsonObject } from "../../base/json.ts";
import { reasonOf } from "../../base/problem.ts";
import { BLOCK } from "../../spec/read-contract.ts";
import { AppDraft } from "./auth.ts";
import { carriersIn, type KeyPlace, keyPlaceOf, keyTerms, takesOurKeys } from "./keys.ts";
import { claim } from "./names.ts";
import type { Described, Warn } from "./operations.ts";
import { type Context, RequestDraft } from "./request.ts";
import { pathText, targetFor } from "./servers.ts";
import { comments, indented, yamlOf } from "./text.ts";

const GUESSED_KEY: KeyPlace = { header: "Idempotency-Key", schema: {}, isRequired: false, isGuess: true };

const SUGGESTIONS = [
  ["To count real sends and hold calls in flight, have the target post each send here:", "sink: http://127.0.0.1:9090"],
  [
    "Or count sends where they are stored. $1 is the marker:",
    'effects: { sql: "select count(*) from orders where reference = $1" }',
  ],
  [
    "To have onceproof start the target, with PORT and SINK_URL set, and crash it:",
    "start: node server.js",
    "restart: true",
  ],
  [
    "To test outages, name the target's stores by the variables in which it takes their URLs:",
    "dependencies:",
    "  DATABASE_URL: postgres://shop@127.0.0.1:5432/shop",
  ],
];

export interface Plan {
  document: JsonObject;
  /** The document's path, as seen from the config's folder. */
  file: string;
  /** Every write operation, and those to test. */
  operations: Described[];
  chosen: Described[];
  /** The config has `operations`, and not `request`. */
  isList: boolean;
  /** About the document as a whole. */
  warnings: string[];
}

export interface StartingConfig {
  text: string;
  /** What was guessed or could not be done. Each is a comment in the text too. */
  warnings: string[];
}

interface Entry {
  operation: Described;
  key: JsonObject;
  draft?: RequestDraft;
  warnings: string[];
}

function entryFor(operation: Described, context: Context): Entry {
  const warnings = new Set<string>();
  const warn: Warn = (text) => void warnings.add(text);
  const found = keyPlaceOf(operation);
  const key = found ?? GUESSED_KEY;
  const terms = keyTerms(key);
  if (!(BLOCK in operation.document)) {
    if (!found) warn("The document names no key for it, so the header Idempotency-Key is a guess.");
    else if (found.isGuess) warn(`That the ${carriersIn(found)} is its key is a guess.`);
    if (!takesOurKeys(key, terms))
      warn("Its key has a pattern or a length that a run's keys do not fit. See `override.key`.");
  }
  try {
    return { operation, key: terms, draft: new RequestDraft(operation, key, context, warn), warnings: [...warnings] };
  } catch (error) {
    // One malformed operation should not cost the user all the others.
    return {
      operation,
      key: terms,
      warnings: [`Only its path is written, since it cannot be read: ${reasonOf(error)}.`],
    };
  }
}

const warned = (warnings: string[]): string => comments(warnings.map((text) => `Warning: ${text}`));
const settingsOf = ({ draft, operation: { method, path } }: Entry): JsonObject =>
  draft?.settings ?? { method, path: pathText(path) };

function nameOf({ definition: { operationId }, title }: Described): string {
  const words = (text: string): string => text.replace(/[^\w-]+/g, "-").replace(/^[^A-Za-z]+|-+$/g, "");
  return words(typeof operationId === "string" ? operationId : "") || words(title.toLowerCase());
}

function requestSection(entries: Entry[], isList: boolean, hasOwnKeys: boolean): string {
  const names = new Set<string>();
  const calls = entries.map((entry) => {
    const settings = { ...settingsOf(entry), ...(hasOwnKeys && { override: { key: entry.key } }) };
    return warned(entry.warnings) + yamlOf({ [isList ? claim(nameOf(entry.operation), names) : "request"]: settings });
  });
  const hints = comments([
    "The only fields that may be changed. On loopback the default is all; elsewhere this is required.",
    `vary: [${entries[0]?.draft?.pointer ?? "/FIELD"}]`,
    "If the API refuses a used reference by itself:",
    "unique: true",
  ]);
  const [first, ...rest] = calls;
  const all = [first + indented(hints), ...rest].join("\n");
  const about = "Each call gets a new {{marker}}. Make sure that no body addresses a real person or account.";
  return comments([about]) + (isList ? `operations:\n${indented(all)}` : all);
}

export function configFor({ document, file, operations, chosen, isList, warnings }: Plan): StartingConfig {
  const general = [...warnings];
  const context = { operations, app: new AppDraft(), target: targetFor(chosen, (text) => general.push(text)) };
  const entries = chosen.map((operation) => entryFor(operation, context));
  const isStated = BLOCK in document;
  const isOneKey = new Set(entries.map(({ key }) => JSON.stringify(key))).size === 1;
  const subject = isList ? `${chosen.length} operation${chosen.length === 1 ? "" : "s"}` : chosen[0]?.title;

  const sections = [
    comments([`onceproof config for ${subject}. Check each value, and then: onceproof run --config THIS_FILE`]) +
      warned(general),
    isStated
      ? comments(["The document states its own contract."]) +
        yamlOf({ contract: file, ...(LINKED in document && { openapi: file }) })
      : comments([
          "For an API with no written contract. After a first run, --suggest FILE writes the one that it follows.",
        ]) + yamlOf({ contract: "generic", openapi: file }),
    !isStated &&
      isOneKey &&
      comments(["Where the key goes, and its limits."]) + yamlOf({ override: { key: entries[0]?.key } }),
    comments(["Your test system. A run makes real calls, so only a loopback server is taken from the document."]) +
      yamlOf({ url: context.target.url }),
    comments([...context.app.advice(), "Add a second app, of another tenant, to test that keys are kept apart."]) +
      yamlOf({ apps: [context.app.settings()] }),
    requestSection(entries, isList, !isStated && !isOneKey),
    ...SUGGESTIONS.map(comments),
  ];
  return {
    text: sections.filter(Boolean).join("\n"),
    warnings: [
      ...general,
      ...entries.flatMap(({ operation, warnings }) => warnings.map((text) => `${operation.title}: ${text}`)),
    ],
  };
}
