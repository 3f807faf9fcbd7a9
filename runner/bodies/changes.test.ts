import { isDeepStrictEqual } from "node:util";
import fc from "fast-check";
import { expect, test } from "vitest";
import { writeJson } from "../../base/json-text.ts";
import { resolveSettings } from "../config/settings.ts";
import { writeBody } from "../http/body.ts";
import { changesTo } from "./changes.ts";
import { fieldOrders, listOrders } from "./orders.ts";
import { escaped, spaced, withDecimal } from "./spellings.ts";

const MARKER = "m23456789abcdef0";
const settingsFor = (request = {}) =>
  resolveSettings({ contract: "generic", apps: [{}], request: { body: { r: "{{marker}}" }, ...request } }, ".");
const drawn = (generators, seed) => generators.flatMap((one) => fc.sample(one, { seed, numRuns: 2 }));
const { value } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 3 },
    fc.string({ unit: "grapheme", maxLength: 6 }),
    fc.integer(),
    fc.constantFrom(true, null, 1.5, "10.00"),
    fc.array(tie("value"), { maxLength: 3 }),
    tie("object"),
  ),
  object: fc.dictionary(fc.constantFrom("a", "b", "c/d", "7"), tie("value"), { noNullPrototype: true }),
}));
const bodies = value.map((rest) => ({ reference: `ref ${MARKER}`, rest }));

test.for(["json", "form"])("every change to a %s body differs on the wire, and keeps the marker", (encoding) => {
  const settings = settingsFor({ encoding });
  const holds = (body, seed) => {
    const changes = drawn(changesTo(settings, body, MARKER, false), seed);
    expect(changes).not.toEqual([]);
    for (const { before = body, after } of changes) {
      expect(writeBody(after, { encoding })).not.toBe(writeBody(before, { encoding }));
      expect(writeJson(after)).toContain(MARKER);
    }
  };
  fc.assert(fc.property(bodies, fc.nat(), holds), { seed: 1, numRuns: 60 });
});

test("a reordering of fields is another text for the same value, and one of items is another value", () => {
  const holds = (body, seed) => {
    const [fields, items] = [drawn(fieldOrders(body), seed), drawn(listOrders(settingsFor(), body, MARKER), seed)];
    expect(fields).not.toEqual([]);
    expect(items).not.toEqual([]);
    for (const { after } of fields) {
      expect([isDeepStrictEqual(after, body), writeJson(after) === writeJson(body)]).toEqual([true, false]);
    }
    for (const { after } of items) expect(after).not.toEqual(body);
  };
  const withList = bodies.map((body) => ({ ...body, list: [1, 2] }));
  fc.assert(fc.property(withList, fc.nat(), holds), { seed: 2, numRuns: 200 });
});

test("every spelling has the same value", () => {
  const holds = (body, spell) => isDeepStrictEqual(JSON.parse(spell(writeJson(body))), body);
  fc.assert(fc.property(bodies, fc.constantFrom(spaced, escaped(MARKER), withDecimal(0)), holds), {
    seed: 3,
    numRuns: 300,
  });
});

test("changes stay within the operation's schema, but for those of type", () => {
  const properties = {
    r: { type: "string", maxLength: 20 },
    size: { enum: ["s", "m"] },
    n: { type: "integer", format: "int64", minimum: 5 },
  };
  const settings = { ...settingsFor(), schema: { type: "object", required: ["size", "n"], properties } };
  const changes = drawn(changesTo(settings, { r: MARKER, size: "s", n: 5 }, MARKER, true), 1).map(({ after }) => after);
  expect(new Set(changes.map(({ size }) => size))).toEqual(new Set(["s", "m"]));
  expect(new Set(changes.map(({ n }) => n))).toEqual(new Set([5, "5", 2n ** 53n]));
  expect(Math.max(...changes.map(({ r }) => r.length))).toBeLessThanOrEqual(20);
});

test("a body that is a list is changed and reordered too", () => {
  const body = [{ r: MARKER }, { r: "b" }];
  expect(drawn(listOrders(settingsFor(), body, MARKER), 1)[0].after).toEqual(body.toReversed());
  expect(drawn(changesTo(settingsFor(), body, MARKER, false), 1).every(({ after }) => Array.isArray(after))).toBe(true);
});
