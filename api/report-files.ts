import type { GatedReport } from "../reports/gate.ts";
import { page } from "../reports/html/page.ts";
import { junit } from "../reports/junit.ts";
import { markdown } from "../reports/markdown.ts";

/** Every report file, by name. `report.json` is last, so where it is new, the others are too. */
export const WRITERS: Record<string, (report: GatedReport) => string> = {
  "junit.xml": junit,
  "report.md": markdown,
  "report.html": page,
  "report.json": (report) => `${JSON.stringify(report, null, 2)}\n`,
};

export function reportFiles(report: GatedReport): Record<string, string> {
  return Object.fromEntries(Object.entries(WRITERS).map(([name, write]) => [name, write(report)]));
}

/** How each file begins, in every release. A change to a writer must keep to these, or add to them. */
const BEGINNINGS: Record<string, RegExp> = {
  "junit.xml": /^<\?xml [^>]*>\s*<testsuites name="onceproof" /,
  "report.md": /^# onceproof: (pass|partial|fail)\s+.* \d+ passed, \d+ failed, /,
  "report.html": /^<!doctype html>[\s\S]*<title>onceproof: (pass|partial|fail)<\/title>/,
  "report.json": /^\{(?=.*"format": ?\d)(?=.*"kind": ?"\w+")(?=.*"verdict": ?"(pass|partial|fail)")(?=.*"digest")/s,
};

/** Whether onceproof wrote a file that begins with `head`, as its report of that name. */
export const isReportFile = (name: string, head: string): boolean => BEGINNINGS[name]?.test(head) ?? false;

/** The verdict and the exit code in the text of a `report.json`, which may be cut. */
export function outcomeIn(json: string): { verdict?: string; exitCode: number } {
  return { verdict: /"verdict": ?"(\w+)"/.exec(json)?.[1], exitCode: Number(/"exitCode": ?(\d)/.exec(json)?.[1]) };
}
