import { Ajv2020 } from "ajv/dist/2020.js";
import formats from "ajv-formats";
import { expect, test } from "vitest";
import { unroll } from "../../spec/refs.ts";
import { sampleOf } from "./sample.ts";

const text = { type: "string" };
const having = (properties, more = {}) => ({ type: "object", required: Object.keys(properties), properties, ...more });

test.for([
  ["a pattern", { ...text, pattern: "^[A-Z]{2}\\d{2}-(x|y)+$" }],
  ["a pattern and a length", { ...text, pattern: "^acct_[a-z]+$", minLength: 20, maxLength: 22 }],
  ["a lookahead", { ...text, pattern: "^(?!0)\\d{3}\\.\\d$" }],
  ["a Unicode class", { ...text, pattern: "^\\p{Lu}{2}-\\d$" }],
  ["a wrong example", { ...text, maxLength: 3, example: "too long", default: 5 }],
  [
    "formats",
    having(
      Object.fromEntries(
        ["uuid", "date", "time", "date-time", "byte", "duration", "uri", "email"].map((format) => [
          format,
          { ...text, format },
        ]),
      ),
    ),
  ],
  ["a multiple", { type: "integer", exclusiveMinimum: 10, multipleOf: 5 }],
  ["a narrow range", { type: "number", exclusiveMinimum: 0, exclusiveMaximum: 1 }],
  ["a negative bound", { type: "integer", maximum: -3 }],
  ["unique items", { type: "array", minItems: 3, uniqueItems: true, items: { enum: ["a", "b", "c"] } }],
  ["a field required in another part", { allOf: [{ properties: { a: { type: "integer" } } }, { required: ["a"] }] }],
  [
    "alternatives that overlap",
    {
      oneOf: [
        { properties: { a: text }, additionalProperties: false },
        { properties: { b: text }, additionalProperties: false },
      ],
    },
  ],
  ["a condition", having({ a: { const: 1 } }, { dependentRequired: { a: ["b"] }, minProperties: 2 })],
  ["a field named constructor", having({ constructor: { type: "integer" } })],
])("a value fits a schema with %s", ([, schema]) => {
  const ajv = formats(new Ajv2020({ strict: false }));
  ajv.validate(schema, sampleOf(schema));
  expect(ajv.errors).toBeNull();
});

test("an example loses what is read-only or unknown, and gains what is required", () => {
  const schema = {
    required: ["amount"],
    properties: { id: { readOnly: true }, amount: { type: "integer" }, note: text },
  };
  expect(sampleOf(schema, "", { id: "x", stale: 1, note: "hi" })).toEqual({ note: "hi", amount: 100 });
});

test("a map gets no invented entries", () => {
  expect(sampleOf({ type: "object", additionalProperties: text })).toEqual({});
});

test("an alternative gets the name that its discriminator has for it", () => {
  const pet = { oneOf: [{ $ref: "#/Cat" }], discriminator: { propertyName: "kind", mapping: { cat: "#/Cat" } } };
  expect(sampleOf(unroll({ Cat: having({ kind: text }) }, pet))).toEqual({ kind: "cat" });
});
