import { expect } from "vitest";
import { run } from "../../api/run.ts";
import { test } from "../../testing/machine.ts";
import { findingsOf, having, ruleOf, runService } from "../../testing/targets.ts";
import { claiming, receiver, SECRET, VERIFIERS } from "../../testing/webhook-receivers.ts";

const createConfig = (scheme, request = {}) => ({
  contract: "webhook",
  apps: undefined,
  request: { sign: { scheme, secret: SECRET }, ...request },
});
const nameByEvent = (id) => [id];
const nameByObject = (_, event) => [event.data.object.id];
const nameByObjectAndType = (_, event) => [`${event.data.object.id} ${event.type}`];
const isSucceeded = (event) => event.type === "payment_intent.succeeded";

/** Deduplicates every event under `namesOf`, and then credits those for which `isCredited` holds. */
const createDesign = (namesOf, isCredited) => (credit) =>
  claiming({ namesOf })(async (event, id) => isCredited(event) && credit(event, id));

/** Runs a Stripe receiver whose credits are rows, which `countRows` counts. */
async function runWithEffects(host, design, countRows, options) {
  const rows = [];
  const app = receiver(() => design(async ({ data }) => rows.push(data.object)))();
  const effects = (marker) => countRows(rows.filter(({ description }) => description === marker));
  return run({ url: await host(app), config: createConfig("stripe"), effects, ...options });
}
const countAll = (rows) => rows.length;

test.concurrent.for([
  ["its object, and credits `succeeded`", nameByObject, isSucceeded, "fail"],
  ["its object, and credits every type", nameByObject, () => true, "fail"],
  ["its object and type", nameByObjectAndType, isSucceeded, "pass"],
  ["its id", nameByEvent, isSucceeded, "pass"],
  ["its id, and credits every type", nameByEvent, () => true, "pass"],
])("a Stripe receiver that knows an event by %s", async ([, namesOf, isCredited, status]) => {
  const app = receiver(createDesign(namesOf, isCredited));
  const rule = ruleOf(await runService(app, createConfig("stripe"), { only: ["scope.event"] }), "scope.event");
  expect(rule).toMatchObject({ level: "must", status });
  expect(rule.scenarios[0].findings.map(({ code }) => code)).toEqual(status === "fail" ? ["missing-effect"] : []);
});

test.concurrent.for([
  [nameByObject, ["scope.event"]],
  [nameByObjectAndType, []],
])("with `effects`, a receiver that merges events is fully judged (%#)", async ([namesOf, failed], { host }) => {
  const report = await runWithEffects(host, createDesign(namesOf, isSucceeded), countAll);
  expect([having(report, "fail"), having(report, "untested", "must")]).toEqual([failed, []]);
});

test.concurrent("a row that one event inserts and the next updates leaves scope.event untested", async ({ host }) => {
  const countObjects = (rows) => new Set(rows.map(({ id }) => id)).size;
  const report = await runWithEffects(host, claiming(), countObjects, { only: ["scope.event"] });
  expect(ruleOf(report, "scope.event")).toMatchObject({
    status: "untested",
    reason: expect.stringContaining("`request.otherEvent`"),
  });
});

test.concurrent.for([
  ["the type in its body", "standard", { body: { type: "order.paid", data: { object: { id: "{{marker}}" } } } }],
  ["the type in a header", "github", { body: { data: { object: { id: "{{marker}}" } } } }],
  [
    "`request.otherEvent`",
    "standard",
    { body: { kind: 2, data: { object: { id: "{{marker}}" } } }, otherEvent: { body: { kind: 1 } } },
  ],
])("another event is made from %s", async ([, scheme, request]) => {
  const design = (credit) => {
    const seenObjects = new Set();
    return async (id, event, { headers }) => {
      const isPaid = event.type === "order.paid" || event.kind === 2 || headers["x-github-event"] === "push";
      if (isPaid && !seenObjects.has(event.data.object.id)) await credit(event, id);
      seenObjects.add(event.data.object.id);
      return 200;
    };
  };
  const report = await runService(receiver(design, VERIFIERS[scheme]), createConfig(scheme, request), {
    only: ["scope.event"],
  });
  expect(having(report, "fail")).toEqual(["scope.event"]);
});

test.concurrent("a queue that stops working leaves scope.event untested", async () => {
  let hasStopped = false;
  const design = createDesign(nameByEvent, (event) => {
    hasStopped ||= !isSucceeded(event);
    return !hasStopped;
  });
  const report = await runService(receiver(design), createConfig("stripe"), { only: ["scope.event"] });
  expect(ruleOf(report, "scope.event")).toMatchObject({
    status: "untested",
    reason: expect.stringContaining("`sink.waitSeconds`"),
  });
});

test.concurrent("scope.event does not apply to events that have no type", async () => {
  const config = createConfig("standard", { body: { data: { object: { id: "{{marker}}" } } } });
  const report = await runService(receiver(claiming(), VERIFIERS.standard), config, { only: ["scope.event"] });
  expect(ruleOf(report, "scope.event")).toMatchObject({
    status: "not-applicable",
    reason: expect.stringContaining("`request.otherEvent`"),
  });
});

test.concurrent("a receiver with no deduplication, whose `effects` stops at 1, passes no count rule", async ({
  host,
}) => {
  const design = (credit) => (_, event) => credit(event).then(() => 200);
  const report = await runWithEffects(host, design, (rows) => Math.min(1, rows.length));
  expect([report.verdict, findingsOf(report), having(report, "pass", "must")]).toEqual(["partial", [], []]);
  expect(ruleOf(report, "flight.race").reason).toContain("never seen to count more than one");
});

test.concurrent("a 409 during a lease that cannot be ended loses nothing", async () => {
  const design = claiming({ frees: false, duplicate: 409 });
  const report = await runService(receiver(design), createConfig("stripe"), { only: ["recovery"] });
  expect([having(report, "fail"), ruleOf(report, "recovery.resumes").status]).toEqual([[], "untested"]);
});

test.concurrent.for([
  ["github", 1],
  ["stripe", 0],
])("under the %s scheme, Not shown has %i lines on redelivery", async ([scheme, lineCount]) => {
  const app = receiver(claiming(), VERIFIERS[scheme]);
  const { notShown } = await runService(app, createConfig(scheme), { only: ["recovery"] });
  expect(notShown.filter((line) => line.includes("GitHub does not redeliver"))).toHaveLength(lineCount);
});

test.concurrent.for([
  [undefined, /^\d{4}-\d\d-\d\d\.[a-z]+$/],
  [{ request: { body: { api_version: "2024-06-20" } } }, /^2024-06-20$/],
])("with the override %j, the default event has its api_version", async ([override, pattern]) => {
  const events = [];
  const design = createDesign(nameByEvent, (event) => events.push(event));
  await runService(receiver(design), { ...createConfig("stripe"), override }, { only: ["send.first"] });
  expect(events[0]).toMatchObject({ api_version: expect.stringMatching(pattern), type: "payment_intent.succeeded" });
});
