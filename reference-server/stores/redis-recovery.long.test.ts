import { once } from "node:events";
import { connect, createServer } from "node:net";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { createClient } from "redis";
import { expect, vi } from "vitest";
import { test as base, ONCEPROOF } from "../../testing/machine.ts";
import { DIRECT, push } from "../../testing/push-calls.ts";

const FIRST_CALL = ["count", "claim", "send", "stats", "settle"];
const REDIS_STEPS = FIRST_CALL.filter((step) => step !== "send");
const MARKS = { count: "'INCR'", claim: "'HMGET'", stats: ":value:", settle: "'PUBLISH'", wait: "HEXISTS" };
const stepOf = (bytes) => Object.keys(MARKS).find((step) => bytes.includes(MARKS[step]));

/** Sees each step, and hands the next one of a name to `act`, with the means to carry it out, answer it or cut it. */
class Steps {
  seen = [];
  #trap;

  /** Resolves once the step has been acted on. */
  at(name, act) {
    return new Promise((resolve) => {
      this.#trap = { name, act: (step) => resolve(act(step)) };
    });
  }

  async take(name, step) {
    if (name) this.seen.push(name);
    if (!name || this.#trap?.name !== name) return step.answer(await step.work());
    const { act } = this.#trap;
    this.#trap = undefined;
    act(step);
  }
}

/** Stands before Redis. While `state` is "down" it cuts new connections, and while "silent" it ignores them for good. */
async function relayTo(port, steps) {
  const sockets = new Set();
  const cutAll = () => {
    for (const socket of sockets) socket.destroy();
  };
  const relay = { state: "up", cutAll, stop: () => cutAll() ?? server.close() };
  const server = createServer({ noDelay: true }, (near) => {
    sockets.add(near.on("error", () => {}));
    if (relay.state === "down") return near.resetAndDestroy();
    if (relay.state === "silent") return;
    const far = connect({ port, host: "127.0.0.1", noDelay: true }).on("error", () => {});
    let [turn, onReply] = [Promise.resolve(), undefined];
    far.on("data", (bytes) => (onReply ? onReply(bytes) : near.write(bytes)));
    near.on("close", () => far.destroy());
    near.on("data", (bytes) => {
      const work = async () => {
        const reply = await new Promise((resolve) => {
          onReply = resolve;
          far.write(bytes);
        });
        onReply = (more) => near.write(more);
        return reply;
      };
      // A step that is held up holds up all that follows it on its connection.
      turn = turn.then(
        () =>
          new Promise((next) =>
            steps.take(stepOf(bytes), { work, answer: (reply) => next(near.write(reply)), cut: () => near.destroy() }),
          ),
      );
    });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return Object.assign(relay, { url: `redis://127.0.0.1:${server.address().port}` });
}

const test = base.extend({
  async rig({ startRedis, start, host, keep }, use) {
    const [redis, steps, sent] = [await startRedis(), new Steps(), []];
    const relay = await keep(relayTo(Number(new URL(redis.url).port), steps));
    const admin = await createClient({ url: redis.store }).connect();
    const SINK_URL = await host(async (request, response) => {
      const { contents } = await json(request);
      const answer = (_, status = 200) => response.writeHead(status).end();
      steps.take("send", { work: async () => sent.push(contents.en), answer, cut: () => response.destroy() });
    });
    const server = await start(`exec ${ONCEPROOF} serve --store ${relay.url}`, { SINK_URL });
    const call = (key, en = key) =>
      push(server.url, key, { ...DIRECT, contents: { en } }).catch(() => ({ code: "no reply" }));
    const sends = (en) => sent.filter((one) => one === en).length;

    /** Brings Redis back, and waits for a plain call to work. */
    const heal = async () => {
      const from = performance.now();
      relay.state = "up";
      await vi.waitUntil(async () => (await call(`plain-${performance.now()}`)).code === 200, 5000);
      return performance.now() - from;
    };
    /** Ends the key's lease and repeats the call. */
    const lastRepeat = async (key) => {
      await admin.del(`onceproof:1:lease:["app-a","${key}"]`);
      return [(await call(key)).code, sends(key)];
    };
    await use({ steps, relay, server, call, sends, heal, lastRepeat });
    admin.destroy();
  },
});

const BREAKS = {
  outage: (relay) => () => {
    relay.state = "down";
    relay.cutAll();
  },
  "lost reply": () => (step) => step.work().then(step.cut),
};

test("a first call and a repeat have just the steps that are broken below", async ({ rig: { steps, call } }) => {
  await call("k");
  await call("k");
  expect(steps.seen).toEqual([...FIRST_CALL, "count", "claim"]);
});

test.for(Object.keys(BREAKS))("%s at any Redis step leaves one send and its reply", async (fault, { rig }) => {
  const { steps, relay, call, sends, heal, lastRepeat } = rig;
  const cases = [...REDIS_STEPS.map((step) => [step, "first"]), ["count", "repeat"], ["claim", "repeat"]];
  for (const [step, which] of cases) {
    const key = `${step}-${which}`;
    if (which === "repeat") await call(key);
    const [, { code }] = await Promise.all([steps.at(step, BREAKS[fault](relay)), call(key)]);
    const hasSent = step === "stats" || step === "settle";
    expect([code, sends(key)], key).toEqual(hasSent ? [200, 1] : [503, which === "repeat" ? 1 : 0]);
    expect(await heal(), key).toBeLessThan(1000);
    expect(await lastRepeat(key), key).toEqual([200, 1]);
  }
});

test.for(Object.keys(BREAKS))("%s while a repeat waits leaves the first call alone", async (fault, { rig }) => {
  const { steps, relay, call, heal, lastRepeat } = rig;
  const [held, first] = [steps.at("send", (step) => step), call("k")];
  const send = await held;
  const [, repeat] = await Promise.all([steps.at("wait", BREAKS[fault](relay)), call("k")]);
  send.answer(await send.work());
  expect([repeat.code, (await first).code]).toEqual([503, 200]);
  await heal();
  expect(await lastRepeat("k")).toEqual([200, 1]);
});

test("a long outage does not slow the recovery", async ({ rig: { relay, heal } }) => {
  BREAKS.outage(relay)();
  await sleep(3600);
  expect(await heal()).toBeLessThan(700);
});

test("a connection that goes silent is replaced", async ({ rig: { steps, relay, call, heal, lastRepeat } }) => {
  const silence = () => Object.assign(relay, { state: "silent" });
  const [, { code }] = await Promise.all([steps.at("claim", silence), call("k")]);
  await sleep(500);
  relay.state = "up";
  await sleep(500);
  expect([code, await heal()]).toEqual([503, expect.toSatisfy((ms) => ms < 1000)]);
  expect(await lastRepeat("k")).toEqual([200, 1]);
});

test("a claim that lands after its connection was replaced is taken back", async ({ rig }) => {
  const { steps, call, heal, lastRepeat } = rig;
  const [claim, { code }] = await Promise.all([steps.at("claim", (step) => step), call("k")]);
  await heal();
  const takenBack = steps.at("settle", async (step) => step.answer(await step.work()));
  claim.answer(await claim.work());
  await takenBack;
  expect([code, await lastRepeat("k")]).toEqual([503, [200, 1]]);
});

test("a gateway's lost answer is never sent again, and its 429 is", async ({ rig: { steps, call, lastRepeat } }) => {
  for (const ending of ["cut", 502, 504]) {
    const lose = (step) => step.work().then(() => (ending === "cut" ? step.cut() : step.answer(null, ending)));
    const [, first] = await Promise.all([steps.at("send", lose), call(`k-${ending}`)]);
    expect([first.message, await lastRepeat(`k-${ending}`)]).toEqual(["The send's outcome is unknown.", [502, 1]]);
  }
  const [, failed] = await Promise.all([steps.at("send", (step) => step.answer(null, 429)), call("k")]);
  expect([failed.message, await lastRepeat("k")]).toEqual(["The send failed. Nothing went out.", [200, 1]]);
});

test("a crash at any step leaves a final answer, and at most one send", async ({ rig }) => {
  const { steps, server, call, lastRepeat } = rig;
  const results = {};
  for (const name of FIRST_CALL) {
    await Promise.all([steps.at(name, (step) => step.work().then(() => server.kill())), call(name)]);
    await server.start();
    results[name] = await lastRepeat(name);
  }
  expect(results).toEqual({ count: [200, 1], claim: [502, 0], send: [502, 1], stats: [502, 1], settle: [200, 1] });
});

test.for(["goes on", "fails"])("a call that is overtaken at any step and then %s sends once", async (end, { rig }) => {
  const { steps, call, sends, heal, lastRepeat } = rig;
  for (const key of FIRST_CALL) {
    const [paused, first] = [steps.at(key, (step) => step), call(key)];
    const step = await paused;
    const others = [call(key), call(key, `other-${key}`)];
    await sleep(200);
    if (end === "fails") step.cut();
    else step.answer(await step.work());
    const codes = (await Promise.all([first, ...others])).map(({ code }) => code);
    await heal();

    const [last, count] = await lastRepeat(key);
    expect([last, count], key).toEqual(end === "fails" && key === "send" ? [502, 0] : [200, 1]);
    expect([codes[2], sends(`other-${key}`)], key).toEqual([expect.toBeOneOf([422, 503]), 0]);
    expect(codes.slice(0, 2), key).toEqual(Array(2).fill(expect.toBeOneOf([last, 503])));
  }
});
