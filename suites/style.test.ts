import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { importsUnder } from "../testing/imports.ts";
import { ROOT } from "../testing/machine.ts";

const sourcesUnder = (...folders) =>
  [...importsUnder(ROOT, folders).keys()].map((file) => [file, readFileSync(ROOT + file, "utf8")]);

test("every allowance for time is in tolerances.ts", () => {
  const ALLOWANCE = /const \w+_MS = \d.*|\b(?:sleep|pause|wait|within|timeout)\([1-9].*/g;
  expect("await pause(1500);".match(ALLOWANCE)).toHaveLength(1);
  expect(
    sourcesUnder("suites", "runner").flatMap(([file, text]) =>
      (text.match(ALLOWANCE) ?? []).map((line) => `${file}: ${line}`),
    ),
  ).toEqual([]);
});
