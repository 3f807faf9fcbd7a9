import { readFileSync } from "node:fs";
import { expect } from "vitest";
import { parse } from "yaml";
import { exec, ROOT, test } from "../../testing/machine.ts";
import { findingsOf } from "../../testing/targets.ts";

const HERE = `${ROOT}examples/middleware`;

// Five whole runs, one after another.
test.concurrent("docs/middleware.md has the table that its command makes", async ({ needs }) => {
  needs("redis-server");
  const { stdout, stderr } = await exec("node", [`${HERE}/compare.js`]);
  expect(stdout, stderr).toContain("`recovery.crash` | must | n/a | pass | n/a | pass | **fail**");
  expect(readFileSync(`${ROOT}docs/middleware.md`, "utf8")).toContain(stdout);
});

test.concurrent.for([
  [
    "express-idempotency.js",
    ["recovery.unknown"],
    /replay.bytes: expected repeat: Location.*body.different: expected a number as a string/,
  ],
  ["node-idempotency.js", [], /^body.field-order: /],
])(
  "with one tenant, %s is blocked by %j, and is advised",
  async ([server, blockers, advice], { cli, file, folder }) => {
    const { apps, ...config } = parse(readFileSync(`${HERE}/onceproof.yaml`, "utf8"));
    const { code } = await cli(
      ["run", "--config", file("config.json", { ...config, apps: apps.slice(0, 1) }), "--out", "."],
      { env: { SERVER: `${HERE}/${server}`, REDIS_URL: "" } },
    );
    const report = JSON.parse(readFileSync(`${folder}/report.json`, "utf8"));
    expect(report.gate.blockers.map(({ rule }) => rule)).toEqual(blockers);
    expect(code).toBe(blockers.length > 0 ? 1 : 0);
    expect(findingsOf(report).join()).toMatch(advice);
  },
);
