import { readFileSync } from "node:fs";
import { expect } from "vitest";
import { sdkWith } from "../../api/sdk.ts";
import { ROOT, test } from "../../testing/machine.ts";
import { faultySdks } from "../../testing/sdks/catalogue.ts";
import { sdkScenarios } from "./all.ts";

const driver = (words) => [process.execPath, `${ROOT}testing/sdks/driver.js`, ...words.split(" ")];
const statuses = ({ rules }) => rules.map(({ status }) => status);

async function ruleOf(words, rule, title, options = {}) {
  const scenarios = sdkScenarios.filter((one) => one.title.includes(title));
  const { rules } = await sdkWith(scenarios, { command: driver(words), only: [rule], ...options });
  return rules.find(({ id }) => id === rule);
}

test.concurrent.for(faultySdks)("$name fails $rule", async ({ name, rule, title, seen }) => {
  const { status, scenarios } = await ruleOf(name, rule, title);
  expect(status).toBe("fail");
  expect(scenarios[0].findings[0].seen).toMatch(seen);
});

test.concurrent.for([
  ["form", "sdk.key", "three 503s"],
  ["gzip", "sdk.key", "three broken"],
  ["query", "sdk.key", "before the reply"],
  ["own-timeout", "sdk.key", "before the reply", { quietTimeout: 4 }],
  ["request-id", "sdk.key", "three 503s", { key: "Request-Id" }],
  ["form", "sdk.caller-key", "a call has", { key: "/idempotency_key" }],
  ["from-marker", "sdk.distinct", "equal calls"],
])("%s passes %s", async ([words, rule, title, options]) => {
  expect((await ruleOf(words, rule, title, options)).status).toBe("pass");
});

test.concurrent("a driver that crashes at a fault is untested", async () => {
  const result = await ruleOf("crashes", "sdk.key", "a 503 with");
  expect(result).toMatchObject({ status: "untested", reason: expect.stringContaining("exited with code 1") });
});

test.concurrent.for(["before the reply", "middle of the reply"])(
  "sdk.key is untested if the hold %s expires before the SDK's timeout",
  async (title) => {
    const result = await ruleOf("after-timeout no-timeout", "sdk.key", title, { holdTimeout: 1 });
    expect(result).toMatchObject({ status: "untested", reason: expect.stringContaining("--hold-timeout") });
  },
);

test.concurrent("the report says how long a driver that never exits was watched", async () => {
  const scenarios = sdkScenarios.filter(({ title }) => title.includes("a call has"));
  const { notShown } = await sdkWith(scenarios, { command: driver("never-exits"), only: ["sdk.caller-key"] });
  expect(notShown).toContainEqual(expect.stringMatching(/^Background retries: .* stopped 2/));
});

test("a correct SDK with a token, multipart bodies and TLS passes every rule", async ({ cli, folder }) => {
  const { code } = await cli(["sdk", "--tls", "--strict", "--out", ".", "--", ...driver("token multipart")]);
  const report = JSON.parse(readFileSync(`${folder}/report.json`, "utf8"));
  expect([code, report.kind, statuses(report)]).toEqual([0, "sdk", Array(5).fill("pass")]);
});

test("a known failure in a baseline opens the gate", async ({ cli }) => {
  const run = (...flags) => cli(["sdk", "--only", "sdk.retry-after", "--strict", ...flags, "--", ...driver("hasty")]);
  expect((await run("--out", "first")).code).toBe(1);
  expect((await run("--baseline", "first/report.json")).code).toBe(0);
});

test.for([
  [["--", "true"], "made no request"],
  [[], "Name the driver"],
  [["--key", "a b", "--", "true"], "--key takes"],
  [["--reply", "none.json", "--", "true"], "no such file"],
])("sdk %j judges nothing", async ([words, message], { cli }) => {
  expect(await cli(["sdk", ...words])).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
});
