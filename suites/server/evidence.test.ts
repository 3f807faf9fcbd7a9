import { randomUUID } from "node:crypto";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { expect } from "vitest";
import { run } from "../../api/run.ts";
import { ONCEPROOF, test } from "../../testing/machine.ts";
import { md5, ordersService, post, TENANTS, withClock } from "../../testing/orders-service.ts";
import { findingsOf, having, ruleOf, runReplaced, runService } from "../../testing/targets.ts";

const ignoringKeys = (body) => (sinkUrl) =>
  ordersService(sinkUrl, { nameOf: () => undefined, created: (order) => ({ status: 200, body: body(order) }) });
const untested = (reason) => ({ status: "untested", reason: expect.stringContaining(reason) });

test.concurrent.for([
  ["always the same", () => ({ ok: true })],
  ["only a hash of the body", (order) => ({ id: md5(order) })],
  ["only a time and a request id", () => ({ at: Date.now(), requestId: randomUUID() })],
])("with only a URL, replies that are %s give no verdict", async ([, body]) => {
  await expect(runService(ignoringKeys(body), { sink: undefined })).rejects.toThrow(/Nothing could be judged.*`sink`/);
});

test.concurrent("a target that ignores keys gets no pass from a filter or from `levels`", async () => {
  const app = ignoringKeys(() => ({ id: randomUUID() }));
  await expect(runService(app, { sink: undefined }, { only: ["key.case"] })).rejects.toThrow(
    "did not give a plain repeat",
  );
  await expect(
    runService(app, {
      sink: undefined,
      override: { levels: { carrier: "should", "carrier.header": "should", "replay.response": "should" } },
    }),
  ).rejects.toThrow("did not give a plain repeat");
  expect(having(await runService(app, {}, { only: ["key.case"] }), "fail")).toEqual(["replay.once"]);
});

test.concurrent.for([
  ["says nothing", () => ({ ok: true })],
  ["echoes its step", (_, request) => request],
  ["tells a time that stands still", (now) => ({ now })],
])("a clock that does nothing and %s leaves expiry.kept untested", async ([, answer]) => {
  const config = { override: { retention: { seconds: 86_400, bound: "at-least" } }, clock: { url: "/clock" } };
  const report = await runService((url) => withClock(url, { keepSeconds: 60, moves: false, answer }), config, {
    only: ["expiry"],
  });
  expect(ruleOf(report, "expiry.kept")).toMatchObject(untested("not seen to move"));
});

test.concurrent("a send that cannot be made to fail leaves send.refused untested", async () => {
  const insisting = (sinkUrl) => {
    const send = async (order, tries = 60) =>
      post(sinkUrl, order).catch(() => tries && sleep(250).then(() => send(order, tries - 1)));
    return ordersService(sinkUrl, { send: (order) => send(order) });
  };
  expect(ruleOf(await runService(insisting, {}, { only: ["send.refused"] }), "send.refused")).toMatchObject(
    untested("went on retrying"),
  );
});

test.concurrent("a hold that does not last leaves flight.wait untested", async () => {
  const impatient = (sinkUrl) =>
    ordersService(sinkUrl, {
      send: (order) =>
        fetch(sinkUrl, { method: "POST", body: JSON.stringify(order), signal: AbortSignal.timeout(2000) }),
    });
  const report = await runService(impatient, {}, { only: ["flight.wait"] });
  expect(ruleOf(report, "flight.wait")).toMatchObject(untested("timed out"));
});

test.concurrent("`effects` is believed only as far as it was seen to count", async () => {
  const sent = [];
  const app = () => ordersService(undefined, { send: (order) => sent.push(order.reference) });
  const runWith = (effects) =>
    run({ app: app(), effects, config: { contract: "generic", apps: TENANTS }, only: ["replay.once"] });
  await expect(runWith(() => 1)).rejects.toThrow("a marker that no call had");
  expect(ruleOf(await runWith((marker) => Number(sent.includes(marker))), "replay.once")).toMatchObject(
    untested("must count each send"),
  );
  expect(having(await runWith((marker) => sent.filter((one) => one === marker).length), "pass")).toEqual([
    "replay.once",
  ]);
});

test.concurrent("a set-up step is no check, and what was not tried is listed", async () => {
  const [counted, bare] = await Promise.all([
    runReplaced(undefined, {}, { only: ["expiry.kept"] }),
    runReplaced(undefined, { sink: undefined }, { only: ["send"] }),
  ]);
  expect(
    ruleOf(counted, "expiry.kept")
      .scenarios.map(({ title }) => title)
      .join(),
  ).not.toContain("other keys are used");
  expect(ruleOf(bare, "send.first")).toMatchObject(untested("cannot be counted"));
  expect(bare.notShown.map((line) => line.split(":")[0])).toEqual([
    "Sends",
    "Replicas",
    "Restarts",
    "Lost replies",
    "Crashes",
    "Store outages",
    "Slow calls",
    "Other rules that need a setting",
  ]);
});

test.concurrent("a key that is forwarded for two different calls loses the second", async () => {
  const byBody = (sinkUrl) =>
    ordersService(sinkUrl, { send: (order) => post(sinkUrl, order, { "idempotency-key": md5(order) }) });
  const report = await runService(byBody, {}, { only: ["send.distinct"] });
  expect(findingsOf(report)).toEqual([expect.stringContaining("so the downstream would drop it")]);
});

test.concurrent.for(["response.writeHead(503).end()", "response.writeHead(500).end()", "request.socket.destroy()"])(
  "a started target that listens before it is ready, and meanwhile does %s, is tested",
  async (how, { file }) => {
    const script = `const server = require("node:http").createServer((request, response) => ${how}).listen(process.env.PORT);
      setTimeout(() => process.exit(), 1000);`;
    const start = `node ${file("early.cjs", script)}; exec ${ONCEPROOF} serve`;
    expect(having(await run({ config: { start }, only: ["carrier.header"] }), "pass")).toEqual(["carrier.header"]);
  },
);

test.concurrent("a secret in the request is never changed or spelt another way", async () => {
  const [texts, SECRET] = [[], "made-up-Secret-4711"];
  const record = (request, _, next) => {
    texts.push(request.url);
    request.on("data", (chunk) => texts.push(String(chunk)));
    next();
  };
  const request = {
    path: `/orders?sig=${SECRET}&store=7`,
    body: { reference: "{{marker}}", api_key: SECRET, amount: 5 },
  };
  const report = await runService(
    (url) => ordersService(url, { before: [record] }),
    { request, sink: undefined },
    { only: ["body", "scope.endpoint"] },
  );
  const forms = new Set(texts.flatMap((text) => text.match(/(?<=sig=)[^&]*|(?<="api_key" ?: ?")[^"]*/g) ?? []));
  expect([[...forms], ruleOf(report, "scope.endpoint").status]).toEqual([[SECRET], "pass"]);
  expect(JSON.stringify(report)).not.toContain("4711");
});

test.concurrent("a first call that ends only after the repeat's wait leaves flight.wait untested", async () => {
  const slowToEnd = ({ gateway }) => ({ gateway: (content) => gateway(content).then(() => sleep(1200)) });
  const report = await runReplaced(slowToEnd, {}, { only: ["flight.wait"] });
  expect(ruleOf(report, "flight.wait")).toMatchObject(untested("did not end within the contract's wait"));
});

test.concurrent("an empty key that an earlier run left in the store is no pass", async ({ host }) => {
  const bodies = new Map();
  const url = await host(async (request, response) => {
    const [key = randomUUID(), body] = [request.headers["idempotency-key"], await text(request)];
    if (!bodies.has(key)) bodies.set(key, { body, id: randomUUID() });
    const { body: first, id } = bodies.get(key);
    response.writeHead(first === body ? 201 : 422).end(JSON.stringify(first === body ? { id } : { error: "In use." }));
  });
  const config = { url, contract: "generic", apps: TENANTS, request: { path: "/", body: { note: "{{marker}}" } } };
  const keyless = async () => ruleOf(await run({ config, only: ["send.keyless"] }), "send.keyless");
  expect(await keyless()).toMatchObject({ status: "fail" });
  expect(await keyless()).toMatchObject(untested("an earlier run may have left it"));
});

test.concurrent("a refusal with the right status and other words is not blamed on the logic", async () => {
  const reworded = ({ answer }) => ({
    answer: (outcome) => ({ ...answer(outcome), ...(outcome.kind === "other-body" && { body: '{"e":"no"}' }) }),
  });
  const report = await runReplaced(reworded, { sink: undefined }, { only: ["body.different"] });
  expect(ruleOf(report, "body.different").advice.cause).toMatch(/^The status is right/);
});
