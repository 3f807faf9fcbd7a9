import { copyFileSync, readdirSync, readFileSync } from "node:fs";
import { join, parse } from "node:path";
import { expect } from "vitest";
import { reportFiles } from "../api/report-files.ts";
import { verify } from "../api/verify.ts";
import { annotations } from "../reports/annotations.ts";
import { checkBaseline, readBaseline } from "../reports/baseline.ts";
import { gate } from "../reports/gate.ts";
import { text } from "../reports/text.ts";
import { resolveSettings } from "../runner/config/settings.ts";
import { Planted } from "../runner/target/planted.ts";
import { nameOf } from "../runner/verdict/report.ts";
import { ROOT, test } from "./machine.ts";

const STORED_DIRECTORY = join(ROOT, "testing/stored");
const SAMPLES = readdirSync(STORED_DIRECTORY);

const findSamples = (pattern) => SAMPLES.filter((name) => pattern.test(name));
const readSample = (name) => readFileSync(join(STORED_DIRECTORY, name), "utf8");

const CERTIFICATES = findSamples(/^certificate-\d+$/);
const PLANTED_FILES = findSamples(/^planted-.*\.json$/);
const REPORTS = [
  ...findSamples(/^(report|baseline)-.*\.json$/),
  ...CERTIFICATES.map((certificate) => `${certificate}/report.json`),
];

test.for(CERTIFICATES)("%s verifies with its public key", (certificate) => {
  const directory = join(STORED_DIRECTORY, certificate);
  expect(verify(directory, { key: `${directory}.pub.pem` })).toMatchObject({
    problems: [],
    manifest: JSON.parse(readSample(`${certificate}/manifest.json`)),
  });
});

test.for(REPORTS)("%s is a baseline that accepts its own failures", (name) => {
  const report = JSON.parse(readSample(name));
  const baseline = readBaseline(join(STORED_DIRECTORY, name));
  checkBaseline(baseline, report);
  const failures = report.rules.filter(({ status }) => status === "fail");
  expect(gate(report, { baseline }).gate).toEqual({ exitCode: 0, blockers: [], known: failures.map(nameOf) });
});

test.for(REPORTS)("%s is rendered by every writer", (name) => {
  const report = JSON.parse(readSample(name));
  const { "report.json": json, ...documents } = reportFiles(report);
  expect(json).toBe(readSample(name));
  const testedRules = report.rules.filter(({ status }) => status === "pass" || status === "fail");
  expect(testedRules).not.toEqual([]);
  for (const output of [...Object.values(documents), text(report, { isVerbose: true })]) {
    for (const { id } of testedRules) expect(output).toContain(id);
    expect(output).not.toMatch(/\bundefined\b|\bNaN\b|\[object Object\]/);
  }
  for (const { rule } of report.gate.blockers) expect(annotations(report)).toContain(rule);
});

test.for(PLANTED_FILES)("%s opens with all its keys, and is saved without loss", (name, { folder }) => {
  const stored = JSON.parse(readSample(name));
  const copy = join(folder, name);
  copyFileSync(join(STORED_DIRECTORY, name), copy);
  const { secrets } = resolveSettings({ contract: "generic" }, folder);
  for (const bed of stored.beds) {
    const planted = new Planted(copy, bed.owner, secrets);
    expect(planted.own).toEqual(bed);
    for (const key of planted.own.keys) {
      expect(planted.hasChanged(key)).toBe(false);
      expect(planted.requestOf(key)).toEqual({ path: key.path, body: JSON.parse(key.body) });
    }
  }
  expect(JSON.parse(readFileSync(copy, "utf8"))).toEqual(stored);
});

test("every sample is opened by this file or named in another test", () => {
  const openedHere = [...REPORTS, ...PLANTED_FILES, ...CERTIFICATES.flatMap((name) => [name, `${name}.pub.pem`])];
  const testSources = Object.keys(import.meta.glob("../**/*.test.ts"))
    .map((file) => readFileSync(new URL(file, import.meta.url), "utf8"))
    .filter((source) => source.includes("stored"));
  const isNamedInTest = (name) => testSources.some((source) => source.includes(parse(name).name));
  expect(SAMPLES.filter((name) => !openedHere.includes(name) && !isNamedInTest(name))).toEqual([]);
});
