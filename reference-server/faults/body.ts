import { isObject } from "../../base/json.ts";
import type { Replacement } from "../parts.ts";
import { answering, type Fault, folding, forgettingAfter, seeing, sendingAfter } from "./fault.ts";

const foldingText = (fold: (text: string) => string): Replacement =>
  folding((value) => (typeof value === "string" ? fold(value) : value));

const loose = (name: string, about: string, replace: Replacement, contract?: string): Fault => ({
  name,
  rule: "body.different",
  about,
  replace,
  contract,
});

export const bodyFaults: Fault[] = [
  loose(
    "no-fingerprint",
    "Bodies are not compared",
    seeing(() => null),
  ),
  loose(
    "other-body-is-409",
    "Another body gets the right text with 409",
    answering("other-body", (reply) => ({ ...reply, status: 409 })),
  ),
  loose("other-body-sends", "Another body is refused, and sent all the same", sendingAfter("other-body")),
  loose("other-body-erases", "Refusing another body erases the key", forgettingAfter("other-body")),
  loose(
    "nested-dropped",
    "Only the first field of a nested object is compared",
    seeing(({ body }) =>
      Object.keys(body)
        .sort()
        .map((name) => (isObject(body[name]) ? (Object.entries(body[name]).sort()[0] ?? null) : (body[name] ?? null))),
    ),
  ),
  loose(
    "lists-dropped",
    "Lists are not compared",
    folding((value) => (Array.isArray(value) ? null : value)),
  ),
  loose(
    "lists-joined",
    "A list is compared as its items joined by commas",
    folding((value) => (Array.isArray(value) ? value.join() : value)),
  ),
  loose(
    "lists-unique",
    "Repeated list items are dropped",
    folding((value) => (Array.isArray(value) ? [...new Set(value)] : value)),
  ),
  loose(
    "names-dropped",
    "Values are compared without their field names",
    folding((value) =>
      isObject(value)
        ? Object.keys(value)
            .sort()
            .map((name) => value[name] ?? null)
        : value,
    ),
  ),
  loose(
    "prefix-only",
    "Only the first 512 characters of a text are compared",
    foldingText((text) => text.slice(0, 512)),
  ),
  loose(
    "case-folded",
    "Texts are compared in lower case",
    foldingText((text) => text.toLowerCase()),
  ),
  loose(
    "spaces-dropped",
    "White space is stripped from texts too",
    foldingText((text) => text.replace(/\s+/g, "")),
  ),
  loose(
    "texts-trimmed",
    "Texts are trimmed",
    foldingText((text) => text.trim()),
  ),
  loose(
    "accents-folded",
    "Accents are dropped",
    foldingText((text) => text.normalize("NFD").replace(/\p{M}/gu, "")),
  ),
  loose(
    "ascii-only",
    "Every character outside ASCII is hashed as a question mark",
    foldingText((text) => text.replace(/[^ -~]/g, "?")),
  ),
  loose(
    "numbers-as-text",
    '1 equals "1"',
    folding((value) => (typeof value === "number" ? String(value) : value)),
    "generic",
  ),
  loose(
    "zero-is-false",
    "0 equals false",
    folding((value) => (value === false ? 0 : value)),
    "generic",
  ),
  {
    ...loose(
      "big-integers-rounded",
      "Integers past 2^53 are rounded",
      folding((value) => (typeof value === "bigint" ? Number(value) : value)),
      "generic",
    ),
    override: { equality: { bigIntegers: "significant" } },
  },
  {
    name: "decimals-told-apart",
    rule: "body.numbers",
    contract: "acp",
    about: "1.0 is another body than 1",
    replace: seeing(({ body, request }) => [body, /:\s*\d+\.0\b/.test(request.text)]),
  },
  loose(
    "null-is-absent",
    "A null field equals none",
    folding((value) =>
      isObject(value) ? Object.fromEntries(Object.entries(value).filter(([, v]) => v !== null)) : value,
    ),
    "generic",
  ),
  {
    name: "raw-bytes",
    rule: "body.field-order",
    about: "The fingerprint is taken from the bytes, less the key",
    replace: seeing(({ request }) => request.text.replace(/,"idempotency_key":"[^"]*"/, "")),
  },
  {
    name: "top-level-sorted",
    rule: "body.field-order",
    about: "Only the top-level fields are sorted",
    replace: seeing(({ body }) => JSON.stringify(Object.entries(body).sort(([a], [b]) => (a < b ? -1 : 1)))),
  },
  {
    name: "escapes-matter",
    rule: "body.spelling",
    about: "A letter differs from its \\u escape",
    replace: seeing(({ body, request }) => [body, request.text.includes("\\u")]),
  },
  {
    name: "lists-sorted",
    rule: "body.list-order",
    about: "Lists are sorted along with fields",
    replace: folding((value) => (Array.isArray(value) ? value.toSorted() : value)),
  },
];
