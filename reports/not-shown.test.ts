import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { WRITERS } from "../api/report-files.ts";
import { ROOT } from "../testing/machine.ts";
import { annotations } from "./annotations.ts";
import { text } from "./text.ts";

const OLD = JSON.parse(readFileSync(`${ROOT}testing/stored/certificate-1/report.json`, "utf8"));
const NEW = { ...OLD, notShown: ["Replicas: there was one URL.", "Crashes: none"] };
const { "report.json": _, ...FILES } = WRITERS;

test.for(Object.entries({ ...FILES, text, annotations }))("%s lists what was not shown, if anything", ([, write]) => {
  expect(write(NEW)).toMatch(/Not shown[\s\S]{1,30}Replicas: there was one URL[\s\S]{1,20}Crashes/);
  expect(write(OLD)).not.toContain("Not shown");
  expect(write({ ...OLD, notShown: [] })).toBe(write(OLD));
});

test("the terminal has the list right after the verdict", () => {
  expect(text(NEW)).toMatch(/^Verdict: .*\nNot shown:\n {2}- Replicas/m);
});

test("the list cannot hold markup or a workflow command", () => {
  const hostile = { ...OLD, notShown: ["<img>\n::error::owned"] };
  for (const write of Object.values(FILES)) expect(write(hostile)).not.toContain("<img>");
  for (const write of [text, annotations]) expect(write(hostile)).not.toMatch(/^\s*::error/m);
});
