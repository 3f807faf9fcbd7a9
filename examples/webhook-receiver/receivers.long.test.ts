import { readdirSync, readFileSync } from "node:fs";
import { expect } from "vitest";
import { ROOT, test } from "../../testing/machine.ts";
import { findingsOf, having, ruleOf } from "../../testing/targets.ts";

const SECRET = "whsec_madeUpForTheExamples0123456789";

test.concurrent.for([
  ["claim-then-work", "onceproof", []],
  ["no-dedupe", "onceproof", ["carrier.body"]],
  ["check-then-set", "onceproof", ["flight.race"]],
  ["mark-first", "onceproof", ["recovery.lost"]],
  ["one-transaction", "rows", []],
  ["inbox", "rows", []],
  ["two-commits", "rows", ["recovery.lost"]],
])("the receiver %s, under %s.yaml, fails %j", async ([design, config, fails], { cli, folder, newDatabase }) => {
  const env = {
    STRIPE_WEBHOOK_SECRET: SECRET,
    DESIGN: design,
    DATABASE_URL: config === "rows" ? await newDatabase() : "",
  };
  const { code, output } = await cli(
    ["run", "--config", `${ROOT}examples/webhook-receiver/${config}.yaml`, "--out", "out", "--complete"],
    { env },
  );
  expect(code, output).toBe(fails.length > 0 ? 1 : 0);

  const files = readdirSync(`${folder}/out`).map((name) => readFileSync(`${folder}/out/${name}`, "utf8"));
  expect([output, ...files].filter((text) => text.includes(SECRET.slice(6)))).toEqual([]);
  const report = JSON.parse(readFileSync(`${folder}/out/report.json`, "utf8"));
  expect(having(report, "fail", "must")).toEqual(expect.arrayContaining(fails));
  if (fails.length > 0) return;
  expect([report.verdict, ...findingsOf(report)]).toEqual(["pass"]);
  expect(ruleOf(report, "recovery.lost").status).toBe("pass");
});
