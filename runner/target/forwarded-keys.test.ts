import { expect, test } from "vitest";
import { History } from "../history/history.ts";
import { Sink } from "./sink.ts";

const MARKER = "aaaaaaaaaaaaaaa1";
const OTHER_MARKER = "bbbbbbbbbbbbbbb2";

function openSink(options) {
  const sink = new Sink(options);
  const history = new History();
  sink.open(history);
  for (const marker of [MARKER, OTHER_MARKER]) sink.watch(marker);
  async function post({ body = { order: MARKER }, ...fields } = {}) {
    const request = { route: "POST /charges", head: "/charges", key: "k", body: JSON.stringify(body), ...fields };
    const response = await sink.receive(request);
    return response.status ?? response;
  }
  return { sink, history, post };
}

test.for([
  ["the same request", {}, "sent"],
  ["another body", { body: { order: MARKER, attempt: 2 } }, 400],
  ["a null in place of an absent field", { body: { order: MARKER, note: null } }, 400],
  ["another route", { route: "POST /refunds", head: "/refunds" }, 400],
  ["another method", { route: "PUT /charges" }, 400],
  ["another query", { head: "/charges?at=1" }, 400],
  ["another header", { head: "/charges\nX-Trace\n2" }, "sent"],
  ["a lookup", { route: "GET /charges", body: "" }, "sent"],
])("%s under a used key gets %j, and is not counted", async ([, change, expected]) => {
  const { sink, post } = openSink();
  await post();
  expect(await post(change)).toBe(expected);
  expect(sink.tally.count(MARKER)).toBe(1);
});

test("each account has its own keys", async () => {
  const { post } = openSink();
  await post({ account: "a" });
  expect(await post({ account: "b", body: { order: OTHER_MARKER } })).toBe("sent");
});

test("a key may have 255 characters, and no more", async () => {
  const { sink, post } = openSink();
  expect(await post({ key: "k".repeat(256) })).toBe(400);
  expect(sink.tally.count(MARKER)).toBe(0);
  expect(await post({ key: "k".repeat(255) })).toBe("sent");
});

test("a duplicate gets 409 while the first request is in flight, and the replay afterwards", async () => {
  const { sink, post } = openSink();
  const hold = sink.holdNext(MARKER);
  const first = post();
  await hold.reached;
  expect(await post()).toBe(409);
  hold.release();
  expect([await first, await post(), sink.tally.count(MARKER)]).toEqual(["sent", "sent", 1]);
});

test("a held request whose sender hangs up is still a send", async () => {
  const { sink, post } = openSink();
  sink.holdNext(MARKER);
  await post({ gone: Promise.resolve() });
  expect(sink.tally.deliveries(MARKER)).toMatchObject([{ outcome: "sent", isAbandoned: true }]);
  expect([await post(), sink.tally.count(MARKER)]).toEqual(["sent", 1]);
});

test("a refusal leaves the key unused, and a 500 does not", async () => {
  const { sink, post } = openSink();
  for (const [ending, status] of [
    ["failed", 429],
    [500, 500],
  ]) {
    const endFault = sink.injectFault(MARKER, ending);
    expect(await post({ body: { order: MARKER, status } })).toBe(status);
    endFault();
  }
  expect([await post(), sink.tally.count(MARKER)]).toEqual([400, 1]);
});

test.for([
  [undefined, 86_000, 1],
  [undefined, 86_401, 2],
  [{ retentionSeconds: 60 }, 61, 2],
])("with the options %j, a repeat after %i s makes %i sends", async ([options, seconds, sendCount]) => {
  const { sink, history, post } = openSink(options);
  await post();
  history.add({ type: "clock", seconds });
  await post();
  expect(sink.tally.count(MARKER)).toBe(sendCount);
});

test("the items of a batch are compared one by one, whichever batch they are in", async () => {
  const { sink, post } = openSink();
  const postBatch = (...items) => post({ key: undefined, keyField: "id", body: { items } });
  const item = { id: 1, order: MARKER };
  await postBatch(item);
  expect(await postBatch({ id: 2, order: OTHER_MARKER }, item)).toBe("sent");
  expect(await postBatch({ ...item, attempt: 2 })).toBe(400);
  expect([MARKER, OTHER_MARKER].map((marker) => sink.tally.count(marker))).toEqual([1, 1]);
});
