import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { CLOCK_PATH } from "../reference-server/server.ts";
import { CANNOT_HOLD } from "../runner/scenario/hold.ts";
import { judge } from "../runner/verdict/judge.ts";
import { CANNOT_TELL } from "../spec/needs.ts";
import { ROOT } from "../testing/machine.ts";
import { nextSetting } from "./next-setting.ts";
import { OFFERS } from "./offers.ts";
import { prepare } from "./prepare.ts";
import { run } from "./run.ts";
import { serve } from "./serve.ts";

const START = { start: "node server.js", apps: [{ id: "a", key: "key-of-a" }] };
const REQUEST = { path: "/orders", body: { reference: "{{marker}}" } };
const GENERIC = { ...START, contract: "generic", request: REQUEST };
const DEPENDENCIES = { dependencies: { DATABASE_URL: "postgres://127.0.0.1/shop" } };

/** The suggestion after a run in which all that was planned passed, but for `gaps`, which are reasons by rule. */
async function after(config, { gaps = {}, waitingOnLeases = [], ...options } = {}) {
  const { operations } = await prepare({ config, ...options });
  return nextSetting(
    operations.map(({ plan, settings }) => {
      const rules = judge([{ ...plan.event, at: 0 }], settings.contract).rules.map((rule) => {
        if (gaps[rule.id]) return { ...rule, status: "untested", reason: gaps[rule.id] };
        return rule.reason ? rule : { ...rule, status: "pass" };
      });
      return { plan, judgement: { rules, waitingOnLeases } };
    }),
  );
}

test("a user who follows each suggestion gets just those rules tested", async ({ onTestFinished }) => {
  const server = await serve({ controls: true });
  onTestFinished(() => server.stop());
  const options = { url: server.url, only: ["expiry", "send.distinct"] };
  const { nextSetting: next } = await run(options);
  expect(next).toMatchObject({ name: "clock", musts: ["expiry.kept", "expiry.freed"], shoulds: [] });

  const followed = await run({ ...options, config: { clock: { url: CLOCK_PATH } } });
  expect(followed.rules.filter(({ id }) => next.musts.includes(id)).map(({ status }) => status)).toEqual([
    "pass",
    "pass",
  ]);
  expect(followed.nextSetting).toBeUndefined();
});

test("the bundled server has no setting to add", async () => {
  expect((await run({ only: ["durable", "send.first"] })).nextSetting).toBeUndefined();
});

test("with a URL alone it is the sink, for the rules that need nothing else", async () => {
  const { name, musts } = await after(START);
  expect([name, musts]).toEqual(["sink", expect.arrayContaining(["send.first", "flight.wait", "recovery.unknown"])]);
  expect(musts).not.toContain("recovery.crash");
});

test.for([
  ["a sink", { ...GENERIC, sink: "auto" }, {}, "restart", ["durable.restart", "recovery.crash"]],
  [
    "a restart",
    { ...GENERIC, sink: "auto", restart: true },
    {},
    "dependencies",
    ["flight.overtaken", "recovery.outage"],
  ],
  [
    "no clock",
    { ...START, ...DEPENDENCIES, sink: "auto", restart: true },
    {},
    "clock",
    ["expiry.kept", "expiry.freed"],
  ],
  ["--only", START, { only: ["scope.app", "key"] }, "apps", ["scope.app"]],
  [
    "unclear replies",
    GENERIC,
    { only: ["replay.headers"], gaps: { "replay.headers": CANNOT_TELL } },
    "sink",
    ["replay.headers"],
  ],
  [
    "a queue",
    { ...GENERIC, sink: "auto" },
    { only: ["flight.wait"], gaps: { "flight.wait": CANNOT_HOLD } },
    "dependencies",
    ["flight.wait"],
  ],
])("after a run with %s", async ([, config, options, name, musts]) => {
  expect(await after(config, options)).toMatchObject({ name, musts });
});

test("a lease that did not run out asks for a clock, or else for --thorough", async () => {
  const stuck = {
    only: ["recovery.resumes"],
    gaps: { "recovery.resumes": "Stuck." },
    waitingOnLeases: ["recovery.resumes"],
  };
  const config = { ...GENERIC, sink: "auto" };
  expect(await after(config, stuck)).toMatchObject({ name: "clock", shoulds: ["recovery.resumes"] });
  expect(await after({ ...config, clock: { url: "/clock" } }, stuck)).toMatchObject({ name: "--thorough" });
});

test("each operation that was run counts, and one with no marker gains nothing from a sink", async () => {
  const operations = {
    charge: REQUEST,
    refund: { ...REQUEST, path: "/refunds" },
    ping: { path: "/ping", body: { a: 1 } },
  };
  const config = { ...START, contract: "generic", operations };
  expect(await after(config, { only: ["send.first"], skip: ["refund"] })).toMatchObject({
    musts: ["charge:send.first"],
  });
  expect(await after({ ...config, sink: "auto" }, { only: ["send.first"] })).toMatchObject({
    name: "marker",
    musts: ["ping:send.first"],
  });
});

test("nothing is suggested for what was left out, or for what no one setting would test", async () => {
  expect(await after(START, { only: ["key"] })).toBeUndefined();
  expect(await after(START, { only: ["recovery.crash"] })).toBeUndefined();
});

test.for(OFFERS)("the docs of $name exist", ({ docs }) => {
  const [page, anchor] = docs.split("#");
  const headings = readFileSync(ROOT + page, "utf8").match(/(?<=^#+ ).*/gm);
  const anchors = headings.map((words) =>
    words
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );
  expect([undefined, ...anchors]).toContain(anchor);
});
