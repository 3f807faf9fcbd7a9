import { expect, test } from "vitest";
import { History } from "../history/history.ts";
import { Sink } from "./sink.ts";

const [A, B] = ["aaaaaaaaaaaaaaa1", "bbbbbbbbbbbbbbb2"];

async function countAfter(...arrivals) {
  const sink = new Sink();
  sink.open(new History());
  for (const marker of [A, B]) sink.watch(marker);
  for (const { body = "", ...rest } of arrivals) {
    await sink.receive({
      route: "POST /",
      head: "",
      body: typeof body === "string" ? body : JSON.stringify(body),
      ...rest,
    });
  }
  return sink.tally.count(A);
}

test.for([
  ["two fields of one request", [{ body: { id: A, text: `order ${A}` } }], 1],
  [
    "two lines of one order",
    [
      {
        body: {
          lines: [
            { n: 1, order: A },
            { n: 2, order: A },
          ],
        },
      },
    ],
    1,
  ],
  ["one item twice", [{ body: [{ order: A }, { order: A }] }], 2],
  [
    "two items of a list that is later seen to be a batch",
    [
      {
        body: [
          { n: 1, order: A },
          { n: 2, order: A },
        ],
      },
      { body: [{ order: B }, { order: A }] },
    ],
    3,
  ],
  [
    "one item of a batch, in two fields",
    [
      {
        body: [
          { id: A, text: A },
          { id: B, text: B },
        ],
      },
    ],
    1,
  ],
  ["two items of an XML batch", [{ body: `<all><one>${A}</one><one>${B}</one><one>${A}</one></all>` }], 2],
  ["two rows of a CSV batch", [{ body: `1,${A}\n2,${B}\n3,${A}\n` }], 2],
  ["a GET, from a target that sends that way", [{ route: "GET /", head: A }], 1],
  ["a GET, from a target that posts", [{ route: "GET /", head: A }, { body: A }], 1],
  [
    "two forwarded keys on two routes",
    [
      { body: A, key: "k" },
      { body: A, key: "l", route: "POST /other" },
    ],
    2,
  ],
  [
    "one forwarded key in two items",
    [
      {
        body: [
          { k: 1, order: A },
          { k: 2, order: B },
          { k: 1, order: A },
        ],
        keyField: "k",
      },
    ],
    1,
  ],
])("a marker in %s", async ([, arrivals, count]) => {
  expect(await countAfter(...arrivals)).toBe(count);
});

test("a fault that is meant for one call never meets another", async () => {
  const sink = new Sink();
  sink.watch(B);
  sink.injectFault(A, "failed");
  const hold = sink.holdNext(A);
  await sink.deliver([A, B]);
  expect(await hold.reached).toBe(false);
  await expect(sink.deliver([A])).rejects.toMatchObject({ status: 429 });
});
