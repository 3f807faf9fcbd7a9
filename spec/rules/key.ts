import type { Contract } from "../contract.ts";
import { keyCharacters } from "../keys.ts";
import { describeReply, onlyAcknowledges } from "../terms.ts";
import { rules } from "./rule.ts";

const isFreeText = ({ key }: Contract): boolean => key.format === undefined;

export const keyRules = rules([
  {
    id: "key.valid",
    level: "must",
    statedBy: ["key.minLength", "key.maxLength", "key.characters"],
    clause: "key.maxLength",
    statement: ({ key }) =>
      `accepts ${key.minLength ? `from ${key.minLength} to ` : ""}${key.maxLength ? `${key.maxLength} characters` : "a long key"}` +
      (key.characters ? `, and every character in [${key.characters}]` : ""),
    applies: (contract) =>
      isFreeText(contract) &&
      (contract.key.maxLength ?? contract.key.minLength ?? contract.key.characters) !== undefined,
    cost: "Callers whose keys follow the docs cannot send.",
    cause: "A length limit is wrong or off by one, or the pattern leaves out some allowed characters.",
  },
  {
    id: "key.length",
    level: "must",
    statedBy: ["key.maxLength", "key.invalid"],
    clause: "key.invalid",
    statement: ({ key }) =>
      `answers ${describeReply(key.invalid)} to ${key.maxLength ? `${key.maxLength + 1} characters` : "a key that is too long"}` +
      "; sends nothing",
    applies: ({ key }) => key.maxLength !== undefined && key.invalid !== undefined,
    cost: "Long keys are cut or overflow a column, so two events can share one key.",
    cause: "The limit is off by one, or is checked in only one of the header and the body.",
  },
  {
    id: "key.charset",
    level: "must",
    statedBy: ["key.characters", "key.invalid"],
    clause: "key.characters",
    statement: ({ key }) =>
      `answers ${describeReply(key.invalid)} to a key with any other printable ASCII character ` +
      "(in the body also white space and line ends, first and last); sends nothing",
    applies: (contract) => keyCharacters(contract).refused.length > 0 && contract.key.invalid !== undefined,
    cost: "Keys that work today break on the next server, and separators in them can reach another app's records.",
    cause:
      "A regex range such as A-z, a $ that matches before a line end, trimming, or a check of only the header or only the body.",
  },
  {
    id: "key.type",
    level: "must",
    statedBy: ["key.notString"],
    clause: "key.notString",
    statement: ({ key }) =>
      `answers ${describeReply(key.notString)} to a body key that is a number, boolean, list or object, falsy ones too`,
    applies: ({ key }) => key.field !== undefined && key.notString !== undefined,
    cost: "A caller that believes it sent a key has none, or shares one with every other object.",
    cause: "The key is turned into a string, or a falsy one is taken for none.",
  },
  {
    id: "key.distinct",
    level: "must",
    clause: "key",
    statement: "tells apart keys that differ in one character, wherever it is, or in which punctuation they have",
    cost: "Two events share a record, and the second is never sent.",
    cause: "The key is cut to fit a column, or its punctuation is normalised.",
  },
  {
    id: "key.case",
    level: "should",
    clause: "key",
    statement: "tells apart keys that differ only in case, also between header and body",
    applies: (contract) =>
      isFreeText(contract) && (contract.key.characters === undefined || keyCharacters(contract).allowed.includes("A")),
    cost: "Base-62 ids that differ only in case share a record.",
    cause: "The key is lower-cased, or its column has a case-insensitive collation.",
  },
  {
    id: "key.oversize",
    level: "should",
    clause: "key",
    statement: "refuses or honours a random key of 4 KB, without a 500",
    // A provider's events never have such an id.
    applies: (contract) => !onlyAcknowledges(contract),
    cost: "A caller with long keys gets an error that it retries for ever, or has no protection and is not told so.",
    cause: "The key's length is not checked before it reaches a column, an index or a cache that has a limit.",
  },
]);
