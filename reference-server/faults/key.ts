import type { Replacement } from "../parts.ts";
import { reading } from "./carrier.ts";
import { type Fault, naming, storing } from "./fault.ts";

const accepting =
  (pattern: RegExp): Replacement =>
  () => ({ isValidKey: (key) => pattern.test(key) });

export const keyFaults: Fault[] = [
  { name: "limit-79", rule: "key.valid", about: "The longest key is refused", replace: accepting(/^[\w.-]{1,79}$/) },
  {
    name: "short-keys-refused",
    rule: "key.valid",
    about: "Keys under 20 characters are refused",
    replace: accepting(/^[\w.-]{20,80}$/),
  },
  { name: "no-dots", rule: "key.valid", about: "Dots are refused", replace: accepting(/^[\w-]{1,80}$/) },
  {
    name: "limit-81",
    rule: "key.length",
    about: "One character too many passes",
    replace: accepting(/^[\w.-]{1,81}$/),
  },
  {
    name: "long-keys-cut",
    rule: "key.length",
    about: "A long key is cut to fit",
    replace: (clean) => ({ isValidKey: (key) => clean.isValidKey(key.slice(0, 80)) }),
  },
  { name: "range-A-z", rule: "key.charset", about: "The pattern has A-z", replace: accepting(/^[A-z0-9.-]{1,80}$/) },
  { name: "colon-allowed", rule: "key.charset", about: "Colons pass", replace: accepting(/^[\w.:-]{1,80}$/) },
  {
    name: "dollar-before-line-end",
    rule: "key.charset",
    about: "The pattern's $ matches before a last line end",
    replace: accepting(/^[\w.-]{1,80}\n?$/),
  },
  {
    name: "key-trimmed",
    rule: "key.charset",
    about: "The key is trimmed before it is checked",
    replace: (clean) => ({ isValidKey: (key) => clean.isValidKey(key.trim()) }),
  },
  {
    name: "header-unchecked",
    rule: "key.charset",
    about: "Only the length of a header key is checked",
    replace: (clean) => ({
      readKey: (carried, isValid) => clean.readKey(carried, carried.header ? (key) => key.length <= 80 : isValid),
    }),
  },
  {
    name: "number-coerced",
    rule: "key.type",
    about: "A number is taken as its digits",
    replace: reading(({ header, body }) => ({ header, body: typeof body === "number" ? String(body) : body })),
  },
  {
    name: "falsy-is-none",
    rule: "key.type",
    about: "0 and false are taken for no key",
    replace: reading(({ header, body }) => ({ header, body: body || undefined })),
  },
  {
    name: "stored-64",
    rule: "key.distinct",
    about: "Only 64 characters are stored",
    replace: naming((key) => key.slice(0, 64)),
  },
  {
    name: "stored-79",
    rule: "key.distinct",
    about: "Only 79 characters are stored",
    replace: naming((key) => key.slice(0, 79)),
  },
  {
    name: "punctuation-normalised",
    rule: "key.distinct",
    about: "Dots are stored as dashes",
    replace: naming((key) => key.replaceAll(".", "-")),
  },
  {
    name: "key-case-folded",
    rule: "key.case",
    about: "Keys are stored in lower case",
    replace: naming((key) => key.toLowerCase()),
  },
  {
    name: "carriers-compared-loosely",
    rule: "key.case",
    about: "The two carriers are compared without case",
    replace: reading(({ header, body }) => ({
      header,
      body: typeof body === "string" && body.toLowerCase() === header?.toLowerCase() ? header : body,
    })),
  },
  {
    name: "key-overflows-index",
    rule: "key.oversize",
    contract: "generic",
    about: "A key of any length reaches the store, whose index takes 2,704 bytes",
    replace: (clean, settings) => ({
      isValidKey: () => true,
      ...storing((store) => ({
        claim: (claim, keepMs) =>
          claim.id.length > 2704 ? Promise.reject(new Error("index row too large")) : store.claim(claim, keepMs),
      }))(clean, settings),
    }),
  },
];
