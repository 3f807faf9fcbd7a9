import { expect, test } from "vitest";
import { bundled } from "../../spec/bundled.ts";
import { readValue } from "../http/body.ts";
import { relation } from "../scenario/signs.ts";
import { learnSigns } from "./learn.ts";

const { contract } = bundled.generic;

function replyOf(given, marker) {
  const [status, body, headers = {}] = Array.isArray(given) ? given : [200, given];
  const text = typeof body === "string" ? body : JSON.stringify(body);
  const call = { marker, key: "the-key", body: { marker }, fields: { path: "/" } };
  return { status, headers, text, value: readValue(text), call, sent: call };
}

/** `answer(send, body, request)` is the target's reply. A repeat is the same send, unless the target ignores keys. */
function relationOf(answer, { repeat = answer, ignoresKeys = false } = {}) {
  const [first, twin, probe] = [
    replyOf(answer(11, "a", 1), "ma"),
    replyOf(answer(12, "a", 2), "ma"),
    replyOf(answer(13, "b", 3), "mb"),
  ];
  const again = replyOf(repeat(ignoresKeys ? 14 : 13, "b", 4), "mb");
  return relation(
    probe,
    again,
    learnSigns(contract, { first, twin, probes: [{ first: probe, repeat: again }] }),
    contract,
  );
}

test.for([
  ["JSON", (send, _, request) => ({ data: { id: send }, requestId: `r${request}` })],
  ["JSON beside a hash of the body", (send, body) => ({ sum: `${body}9`, messageId: `m${send}` })],
  ["XML", (send, _, request) => `<R><Id>x${send}</Id><RequestId>${request}</RequestId></R>`],
  ["plain text", (send) => `Created order ${send}.`],
  ["a Location", (send) => [303, "", { location: `/orders/${send}` }]],
])("an id in %s tells a replay from a new send", ([, answer]) => {
  expect([relationOf(answer), relationOf(answer, { ignoresKeys: true })]).toEqual(["replay", "new"]);
});

test.for([
  ["is always the same", () => ({ ok: true })],
  ["follows from the body", (_, body) => ({ id: `${body}9` })],
  ["has only a request id", (_, __, request) => ({ traceId: `t${request}` })],
  [
    "keeps one value and changes another that is more like an id",
    (send, _, request) => ({ shard: send, orderId: request }),
  ],
])("a reply that %s shows nothing", ([, answer]) => {
  expect(relationOf(answer)).toBe("unclear");
});

test.for([
  ["a conflict that names the id", (send) => [409, { error: `Order o${send} exists` }], "replay"],
  ["a refusal that names none", () => [400, { error: "Duplicate" }], "duplicate"],
  ["a 2xx that only says so", () => ({ duplicate: true }), "duplicate"],
  ["a replay header", () => [200, {}, { "idempotent-replayed": "true" }], "replay"],
  ["an error", () => [500, { error: "Oops" }], "refusal"],
])("a repeat that gets %s", ([, repeat, found]) => {
  expect(relationOf((send) => ({ id: `o${send}` }), { repeat })).toBe(found);
});
