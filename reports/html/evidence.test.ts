import { expect, test } from "vitest";
import { Secrets } from "../../base/secrets/secrets.ts";
import { masked } from "../../runner/run/mask.ts";
import { judge } from "../../runner/verdict/judge.ts";
import { bundled } from "../../spec/bundled.ts";
import { historyOf } from "../../testing/histories.ts";
import { gate } from "../gate.ts";
import { page } from "./page.ts";

const SECRET = "made/up+secret-0123";

/** The judgement and the page of one scenario, which `act` writes by hand. */
function outputsOf(act, { rule = "replay.once", ...plan } = {}) {
  const { history, tryOf } = historyOf([rule], plan);
  tryOf(0, (stage) => act({ ...stage, history }));
  const secrets = new Secrets();
  secrets.add("API_KEY", SECRET);
  const judgement = masked(judge(history.events, bundled.xulo.contract), secrets);
  const heading = { kind: "server", verdict: "fail", contract: { name: "xulo" }, capabilities: [], durationMs: 1 };
  return { judgement, html: page(gate({ ...heading, ...judgement })) };
}

const pageWith = (body, replied = "") =>
  outputsOf(({ trial, history }) => {
    const [id, request] = [history.newId(), { method: "POST", url: "http://127.0.0.1/", headers: {}, body }];
    trial.record({ type: "request", id, label: "call", request, marker: "m", carriers: [] });
    history.add({ type: "reply", request: id, status: 200, headers: {}, body: replied });
  }).html;

test("evidence that is cut says so, and its picture keeps the first send too many", () => {
  const { html } = outputsOf(({ request, deliver }) => {
    for (let nth = 0; nth < 2120; nth++) request("m", "k");
    for (let nth = 0; nth < 70; nth++) deliver("m");
  });
  expect(html).toContain("<summary>60 of 2,120 requests, and 60 of 70 deliveries</summary>");
  const unfolded = /<figure.*?<\/figure>/s.exec(html)[0].replace(/<details>.*?<\/details>/gs, "");
  expect(unfolded).toContain("SECOND SEND");
  expect(unfolded.match(/<li /g).length).toBeLessThanOrEqual(15);
  expect(pageWith("", `${"a".repeat(2000)}…`)).toContain("The body is cut");
  expect(pageWith("", "and so on…")).not.toContain("The body is cut");
});

test("a send is marked only if it is one too many, and a count stands in where no delivery shows it", () => {
  const forbiddenOf = (act, plan) =>
    outputsOf(act, plan).judgement.rules[0].scenarios[0].events.filter(({ isForbidden }) => isForbidden);
  const refusedAndSent = forbiddenOf(({ request, deliver, expectSends }) => {
    for (const [marker, sends] of [
      ["kept", 1],
      ["refused", 0],
    ]) {
      request(marker, marker);
      deliver(marker);
      expectSends(marker, sends);
    }
  });
  expect(refusedAndSent).toMatchObject([{ marker: "refused", owners: [2] }]);
  const twoRows = ({ request, history }) => {
    request("m", "k");
    request("m", "k");
    history.add({ type: "count", marker: "m", count: 2 });
  };
  expect(forbiddenOf(twoRows, { counter: "effects" })).toMatchObject([
    { label: expect.stringContaining("2 for marker m, expected 1") },
  ]);
});

test.for([
  ["a secret as it was given", `key=${SECRET}`, /Set <code>API_KEY<\/code> first.*curl -i/s],
  ["a secret in another spelling", `key=${encodeURIComponent(SECRET)}`, /no variable puts back/],
  ["a secret that only its name gave away", '{"password":"hunter2-hunter2"}', /no variable puts back/],
  ["text that reads like a variable", ["$", "{HOME}"].join(""), /no variable puts back/],
  ["a body that is cut", "a ".repeat(40_000), /This request is cut/],
])("a request with %s has a command only if that is exact", ([name, body, says]) => {
  const html = pageWith(body);
  expect(html).toMatch(says);
  expect(html.includes("curl -i")).toBe(name === "a secret as it was given");
});

test("the calls behind a table's cells are masked as the rest is", () => {
  const step = { dependency: "REDIS_URL", name: `GET ${SECRET}`, nth: 1, of: "first call" };
  const { history, tryOf } = historyOf(["recovery.outage"]);
  history.add({ type: "steps", steps: [step], total: 1, takesAnyBody: false });
  tryOf(0, ({ trial, request, deliver }) => {
    trial.record({ type: "break", fault: "outage", step: 1 });
    request("m", "k");
    history.add({ type: "no-reply", request: trial.events.at(-1).id, error: SECRET });
    trial.record({ type: "fault", label: SECRET, step });
    deliver("m", { route: `POST /${SECRET}`, isApart: true });
    trial.record({ type: "reading", sends: { m: 2 }, done: ["m"] });
  });
  const secrets = new Secrets();
  secrets.add("API_KEY", SECRET);
  const judgement = judge(history.events, bundled.xulo.contract);
  const countIn = ({ recovery }) => JSON.stringify(recovery.steps[0].calls).split(SECRET).length - 1;
  expect([countIn(judgement), countIn(masked(judgement, secrets))]).toEqual([5, 0]);
});
