import { once } from "node:events";
import { text } from "node:stream/consumers";
import request from "supertest";
import { expect, vi } from "vitest";
import { merge } from "../base/json.ts";
import { loadContract } from "../spec/load.ts";
import { test as base } from "../testing/machine.ts";
import { createServer } from "./server.ts";
import { memoryStore } from "./stores/memory.ts";

const PATH = "/api/v1/notifications";
const BODY = { app_id: "app-a", contents: { en: "Your table is ready" }, include_external_ids: ["guest-7"] };
const DAY_MS = 86_400_000;

const test = base.extend({
  boot: ({ keep }, use) =>
    use(async ({ contract = "xulo", override = {}, ...options } = {}) => {
      const spec = loadContract(contract);
      const time = { now: 0 };
      const sent = [];
      const gateway = { answer: async () => {} };
      const replace = options.sinkUrl ? undefined : () => ({ gateway: (body) => gateway.answer(sent.push(body)) });
      const store = memoryStore(() => time.now);
      const app = createServer({
        spec: { ...spec, contract: merge(spec.contract, override) },
        store,
        replace,
        ...options,
      });
      await once(app.listen(0, "127.0.0.1"), "listening");
      await keep({ stop: () => store.close().then(() => app.close().closeAllConnections()) });
      const scheme = contract === "xulo" ? "Key" : "Bearer";
      const as = (call, key = "demo-key-a") => call.set("Authorization", `${scheme} ${key}`);
      const post = (key, body = BODY) =>
        as(request(app).post(spec.operation.path)).set("Idempotency-Key", key).type("json").send(body);
      return { http: request(app), as, post, sent, gateway, time, store };
    }),
});

test("sends a first call, and replays its repeat byte for byte", async ({ boot }) => {
  const { post, sent } = await boot();
  const first = await post("order-1042-shipped").expect(200);
  expect(first.headers).not.toHaveProperty("idempotent-replay");
  await post("order-1042-shipped")
    .expect(200, first.text)
    .expect("Idempotent-Replay", "true")
    .expect("Location", first.headers.location);
  expect(sent).toEqual([BODY]);
});

test.for([
  ["k1", { ...BODY, contents: { en: "Another" } }, "This idempotency key was already used with a different request."],
  ["k2", { ...BODY, idempotency_key: "k3" }, "The Idempotency-Key header and idempotency_key differ. Send one key."],
  ["k:4", BODY, "Use a short idempotency key: letters, numbers, dot, or dash."],
  ["k".repeat(81), BODY, "Use a short idempotency key: letters, numbers, dot, or dash."],
  ["", { ...BODY, idempotency_key: 0 }, "idempotency_key is a string."],
])("refuses the key %j with the page's words", async ([key, body, message], { boot }) => {
  const { post, sent } = await boot();
  await post("k1").expect(200);
  await post(key, body).expect(422, { message });
  expect(sent).toHaveLength(1);
});

test("wakes a waiter as the first call ends, with no timer", async ({ boot }) => {
  const { post, gateway, sent, store } = await boot({ override: { inFlight: { waitSeconds: 100 } } });
  const waits = vi.spyOn(store, "settled");
  let release = () => {};
  gateway.answer = () =>
    new Promise((resolve) => {
      release = resolve;
    });
  const calls = Promise.all([post("k"), post("k")]);
  await vi.waitFor(() => expect(waits).toHaveBeenCalled());
  release();
  const [one, two] = await calls;
  expect([one.text, sent.length, waits.mock.calls.length]).toEqual([two.text, 1, 1]);
});

test("answers 409 with Retry-After once the wait is over", async ({ boot }) => {
  const { post, gateway, sent } = await boot({ override: { inFlight: { waitSeconds: 0.05 } } });
  gateway.answer = () => new Promise(() => {});
  post("k").end(() => {});
  await vi.waitFor(() => expect(sent).toHaveLength(1));
  await post("k")
    .expect(409, { message: "A request with this idempotency key is still in progress. Retry in a moment." })
    .expect("Retry-After", "1");
});

test("frees a key after exactly 24 hours, and sweeps it", async ({ boot }) => {
  const { post, time, sent, store } = await boot();
  await post("k");
  time.now = DAY_MS - 1;
  await post("k").expect("Idempotent-Replay", "true");
  time.now = DAY_MS;
  await post("k", { ...BODY, contents: { en: "New" } }).expect(200);
  expect(sent).toHaveLength(2);
  time.now = 2 * DAY_MS;
  await vi.waitFor(() => expect(store.size()).toBe(0), 3000);
});

test("a queued send's stats move on while its replay does not", async ({ boot }) => {
  const { post, http, as } = await boot();
  const segment = { app_id: "app-a", contents: { en: "We open at nine" }, included_segments: ["qa"] };
  const { body, headers } = await post("k", segment).expect(202);
  await as(http.get(headers.location)).expect(200, { id: body.id, status: "sent" });
  await as(http.get(headers.location), "demo-key-b").expect(404);
  await post("k", segment).expect(202, { id: body.id, status: "queued" });
});

test("authenticates before it replays, and limits each app by itself", async ({ boot }) => {
  const { post, http, as, time } = await boot({ rateLimit: { requests: 2, seconds: 60 } });
  await post("k").expect("X-RateLimit-Remaining", "1");
  await as(http.post(PATH), "wrong").set("Idempotency-Key", "k").send(BODY).expect(401);
  await as(http.post(PATH), "demo-key-b").set("Idempotency-Key", "k").send(BODY).expect(401);
  await post("k").expect(200);
  await post("k").expect(429).expect("Retry-After", "60");
  await as(http.post(PATH), "demo-key-b")
    .send({ ...BODY, app_id: "app-b" })
    .expect(200);
  time.now = 60_000;
  await post("k").expect(200);
});

test("refuses a body that is malformed, too large or too deep, and leaves the key unused", async ({ boot }) => {
  const { post, sent } = await boot();
  for (const bad of ["{", "[]", "null", `{"a":${"[".repeat(100_000)}${"]".repeat(100_000)}}`, '{"app_id":"app-a"}']) {
    await post("k", bad).expect(400);
  }
  await post("k", { ...BODY, contents: { en: "x".repeat(1024 * 1024) } }).expect(413);
  await post("k").expect(200);
  expect(sent).toHaveLength(1);
});

test("frees a key after a send that surely failed, and not after one that may have gone out", async ({
  boot,
  host,
}) => {
  const fates = [(response) => response.writeHead(429).end(), (response) => response.destroy()];
  let calls = 0;
  const { post } = await boot({
    sinkUrl: await host((request, response) => text(request).then(() => fates[calls++](response))),
  });
  await post("k").expect(502, /Nothing went out/);
  await post("k").expect(502, /unknown/);
  await post("k")
    .expect(502, /unknown/)
    .expect("Idempotent-Replay", "true");
  expect(calls).toBe(2);
});

test("has a clock endpoint only with controls on", async ({ boot }) => {
  await (await boot()).http.post("/test/clock").send({ advanceSeconds: 1 }).expect(404);
  const { http, post, sent } = await boot({ controls: true });
  await post("k");
  await http.post("/test/clock").send({ advanceSeconds: -1 }).expect(400);
  await http.post("/test/clock").send({ advanceSeconds: 86_400 }).expect(200);
  await post("k");
  expect(sent).toHaveLength(2);
});

test("pages its payouts oldest first, and looks them up by reference", async ({ boot }) => {
  const { post, http, as } = await boot({ contract: "payouts" });
  for (let n = 0; n < 103; n++) {
    await post(`k ${n}`, {
      supplier: "s",
      amount: n + 1,
      currency: "GBP",
      metadata: { reference: `r${n % 101}` },
    }).expect(201);
  }
  const get = async (query) => (await as(http.get("/v1/payouts").query(query)).expect(200)).body;
  const amounts = ({ data, has_more }) => [data.map(({ amount }) => amount), has_more];

  const page = await get({ limit: 500 });
  expect([page.data.length, page.has_more, page.data[0].status]).toEqual([100, true, "paid"]);
  expect(amounts(await get({ starting_after: page.data[99].id }))).toEqual([[101, 102, 103], false]);
  expect(amounts(await get({ reference: "r1" }))).toEqual([[2, 103], false]);
  expect(amounts(await get({ reference: "r1", limit: 1 }))).toEqual([[2], true]);
  expect(amounts(await get({ reference: "none" }))).toEqual([[], false]);
  await as(http.get("/v1/payouts?starting_after=x")).expect(400);
  await as(http.get("/v1/payouts"), "demo-key-b").expect(200, { data: [], has_more: false });
});

test("a refused body is refused again, and a remembered one still needs its own app", async ({ boot }) => {
  const { post, as, sent } = await boot();
  for (const _ of [1, 2]) await post("order-8", { ...BODY, contents: {} }).expect(400);
  await post("order-8").expect(200);
  await as(post("order-8"), "demo-key-b").expect(401);
  expect(sent).toHaveLength(1);
});

test("an unknown route is a 404, a query changes no route, and an id is decoded", async ({ boot }) => {
  const { http, as, post } = await boot();
  const { body } = await post("order-7").expect(200);
  await as(http.get(`${PATH}/${body.id.replace("-", "%2D")}?fields=all`)).expect(200, { id: body.id, status: "sent" });
  await as(http.head(`${PATH}/${body.id}`)).expect(200);
  await as(http.get(PATH)).expect(404, { message: "There is no such route." });
  await as(http.post(`${PATH}s`)).expect(404);
});
