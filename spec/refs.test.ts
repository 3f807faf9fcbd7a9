import { expect, test } from "vitest";
import { follow, unroll } from "./refs.ts";

const to = (name) => ({ $ref: `#/definitions/${name}` });
const text = { type: "string" };

test.for([
  ["a chain", to("Alias"), { ...text, title: "alias" }],
  ["fields beside it", { ...to("Alias"), title: "own" }, { ...text, title: "own" }],
  ["escapes", to("a~1b%20%7Bc%7D"), text],
  ["a bare percent sign", to("100%"), text],
  ["another $ref on its way", to("Same/properties/note"), text],
])("a $ref is followed with %s", ([, value, expected]) => {
  const definitions = {
    Text: text,
    Alias: { ...to("Text"), title: "alias" },
    "a/b {c}": text,
    "100%": text,
    Order: { properties: { note: text } },
    Same: to("Order"),
  };
  expect(follow({ definitions }, value)).toEqual(expected);
});

test.for([
  "#/definitions/Missing",
  "#/definitions/Null/deeper",
  "#/definitions/Text/type",
  "#/definitions/Self",
  "#/definitions/Ping",
  "#/definitions/Broken",
  "#/definitions/Remote",
  "#anchor",
  "./common.yaml#/definitions/Text",
  "https://schemas.onceproof.test/api.json#/definitions/Text",
])("%s reads as empty", ($ref) => {
  const definitions = {
    Text: text,
    Null: null,
    Self: to("Self"),
    Ping: to("Pong"),
    Pong: { ...to("Ping") },
    Broken: to("Missing"),
    Remote: { $ref: "https://schemas.onceproof.test/api.json" },
  };
  expect([follow({ definitions }, { $ref }), unroll({ definitions }, { $ref })]).toEqual([{}, {}]);
});

test("a schema that contains itself is written out ten deep, and its document is left as it was", () => {
  const document = { definitions: { Node: { properties: { next: to("Node") } } } };
  const before = JSON.stringify(document);
  expect(JSON.stringify(unroll(document, to("Node")))).toBe(
    `${'{"properties":{"next":'.repeat(10)}{}${"}}".repeat(10)}`,
  );
  expect(JSON.stringify(document)).toBe(before);
});

test("a circle through oneOf and allOf ends where it closes", () => {
  const cat = { required: ["lives"] };
  const document = { definitions: { Pet: { oneOf: [to("Cat")] }, Cat: { allOf: [to("Pet"), cat] } } };
  expect(unroll(document, to("Pet"))).toEqual({ oneOf: [{ allOf: [{}, cat] }] });
  expect(unroll(document, to("Cat"))).toEqual({ allOf: [{ oneOf: [{}] }, cat] });
});

test("a ring of thousands of schemas is read only as far as it is needed", () => {
  const ring = Array.from({ length: 5000 }, (_, n) => [n, { title: `S${n}`, items: to((n + 1) % 5000) }]);
  expect(unroll({ definitions: Object.fromEntries(ring) }, to(4999))).toMatchObject({ items: { title: "S0" } });
});

test("what stands beside a $ref adds to it in 3.1, also along a chain, and is ignored in 3.0", () => {
  const definitions = { Base: { required: ["a"] }, Child: { ...to("Base"), required: ["b"] } };
  expect(unroll({ openapi: "3.1.0", definitions }, to("Child"))).toEqual({
    required: ["b"],
    allOf: [{ required: ["a"] }],
  });
  expect(unroll({ openapi: "3.0.3", definitions }, to("Child"))).toEqual({ required: ["a"] });
});

test("a request need not have a read-only field, and may have null where that is nullable", () => {
  const fields = { properties: { id: { readOnly: true }, note: { ...text, nullable: true } } };
  expect(unroll({}, { allOf: [fields, { required: ["id", "note"] }] })).toMatchObject({
    allOf: [{ properties: { note: { type: ["string", "null"] } } }, { required: ["note"] }],
  });
});
