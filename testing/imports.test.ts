import { mkdirSync } from "node:fs";
import { expect } from "vitest";
import { byFolder, circleIn, forbiddenIn, importsUnder } from "./imports.ts";
import { ROOT, test } from "./machine.ts";

const BELOW_ALL = ["base", "spec"];
/** The checker imports nothing from what it checks: one bug on both sides would hide itself. */
const ALLOWED = {
  base: [],
  spec: ["base"],
  runner: BELOW_ALL,
  suites: [...BELOW_ALL, "runner"],
  reports: [...BELOW_ALL, "runner"],
  "reference-server": BELOW_ALL,
  "reference-client": BELOW_ALL,
  api: [...BELOW_ALL, "runner", "suites", "reports", "reference-server", "reference-client"],
  cli: [...BELOW_ALL, "runner", "reports", "reference-server", "reference-client", "api"],
};
const project = () => importsUnder(ROOT, Object.keys(ALLOWED));

test("imports between the top-level folders run one way", () => {
  expect(forbiddenIn(project(), ALLOWED)).toEqual([]);
});

test("no folders import each other in a circle, and no files of the checker do", () => {
  expect(circleIn(byFolder(project()))).toBeUndefined();
  expect(circleIn(importsUnder(ROOT, ["base", "spec", "runner", "suites"]))).toBeUndefined();
});

test("the guard fails on a missing folder, a forbidden import and a circle", ({ folder, file }) => {
  expect(() => importsUnder(folder, ["low"])).toThrow("ENOENT");
  for (const name of ["low", "high"]) mkdirSync(`${folder}/${name}`);
  file("low/a.ts", 'const b = await import("../high/b.ts");');
  file("high/b.ts", "export const b = 1;");
  file("high/c.ts", 'import type { A } from "../low/a.ts";');
  const graph = importsUnder(folder, ["low", "high"]);
  expect(forbiddenIn(graph, { low: [], high: ["low"] })).toEqual(["low/a.ts imports high/b.ts"]);
  expect([circleIn(graph), circleIn(byFolder(graph))]).toEqual([undefined, ["low", "high", "low"]]);
});
