import { expect, test } from "vitest";
import { validator } from "./validate.ts";

const to = (name) => ({ $ref: `#/components/schemas/${name}` });

/** The text of the 400 that a body gets, if it gets one. */
function refusal(schema, body, schemas = {}) {
  const paths = { "/": { post: { requestBody: { content: { "application/json": { schema } } } } } };
  const validate = validator({ operation: { method: "POST" }, document: { paths, components: { schemas } } }, {});
  try {
    return validate({ body, request: { text: "" } });
  } catch ({ reply }) {
    expect(reply.status).toBe(400);
    return JSON.parse(reply.body).message;
  }
}

const order = {
  type: "object",
  required: ["id"],
  additionalProperties: false,
  properties: {
    id: { type: "integer", minimum: 1 },
    lines: { type: "array", minItems: 1, items: { allOf: [{ properties: { "é n": { type: "string" } } }] } },
    share: { minimum: 0, exclusiveMinimum: true, maximum: 100, exclusiveMaximum: true },
    debt: { maximum: 5, exclusiveMaximum: false },
  },
};

test.for([
  [{}, 'The body: does not have required property "id".'],
  [{ id: "1" }, 'id: type "string" is invalid. Expected "integer".'],
  [{ id: -(2n ** 60n) }, expect.stringMatching(/^id: -\d+ is less than 1/)],
  [{ id: 1, lines: [] }, "lines: Array has too few items (0 < 1)."],
  [{ id: 1, lines: [{}, { "é n": 1 }] }, 'lines.1.é n: type "number" is invalid. Expected "string".'],
  [{ id: 1, extra: 1 }, "extra: is not allowed."],
  [{ id: 1, "\ud800": 1 }, expect.stringContaining("is not allowed.")],
])("a refusal names the field and what is wrong with it (%#)", ([body, text]) => {
  expect(refusal(order, body)).toEqual(text);
});

test("an integer past 2^53 is an integer", () => {
  expect(refusal(order, { id: 2n ** 53n + 1n })).toBeUndefined();
});

test("the exclusive bounds of OpenAPI 3.0 are flags", () => {
  const taken = [0, 0.5, 50, 100].filter((share) => !refusal(order, { id: 1, share, debt: 5 }));
  expect(taken).toEqual([0.5, 50]);
});

test.for(["Pet", "Kind3"])("a body is checked against %s, in a discriminator's circle of 30 kinds", (root) => {
  const kinds = Array.from({ length: 30 }, (_, n) => `Kind${n}`);
  const kindOf = (kind) => ({ allOf: [to("Pet"), { properties: { kind: { const: kind } } }] });
  const schemas = {
    Pet: { required: ["kind", "name"], oneOf: kinds.map(to), discriminator: { propertyName: "kind" } },
    ...Object.fromEntries(kinds.map((kind) => [kind, kindOf(kind)])),
  };
  expect(refusal(to(root), { kind: "Kind3", name: "Tom" }, schemas)).toBeUndefined();
  expect(refusal(to(root), { kind: "Kind3" }, schemas)).toContain('required property "name"');
  expect(refusal(to(root), { kind: "Fish", name: "Tom" }, schemas)).toMatch(/does not match/);
});
