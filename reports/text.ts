import type { GatedReport } from "./gate.ts";
import { type Line, type Paint, render } from "./line.ts";
import { failureSections } from "./text-failures.ts";
import { everyRule, foldedRules } from "./text-rules.ts";
import { stepSections } from "./text-steps.ts";
import { gateSection, verdictSection } from "./text-verdict.ts";
import { counted, facts } from "./wording.ts";

export interface TextOptions {
  paint?: Paint;
  /** The terminal's width. Without it no line is broken, as suits a log. */
  columns?: number;
  /** Nothing is folded or left out. */
  isVerbose?: boolean;
}

/** With more operations than this, those that share a verdict share a line. */
const MOST_OPERATIONS = 5;

function heading(report: GatedReport, isVerbose: boolean): Line[] {
  const { operations = [] } = report;
  const isFolded = !isVerbose && operations.length > MOST_OPERATIONS;
  const byVerdict = ["pass", "partial", "fail"].flatMap((verdict): [string, string][] => {
    const names = operations.filter((one) => one.verdict === verdict).map(({ name }) => name);
    return names.length > 0 ? [["Operations", `${names.join(", ")}: ${verdict}`]] : [];
  });
  const rows = isFolded ? [...facts({ ...report, operations: [] }), ...byVerdict] : facts(report);
  return rows.map(([name, value]) => {
    const [text = "", tail] = value.split(/ (?=onceproof [\d.]+$)/);
    return { head: `${name}:`.padEnd(14), text, tail };
  });
}

function noteLines({ notes, minorNotes = [] }: GatedReport, isVerbose: boolean): Line[] {
  const shown = notes.filter((note) => isVerbose || !minorNotes.includes(note));
  const hidden = notes.length - shown.length;
  const more = `--verbose shows ${counted(hidden, shown.length > 0 ? "more note" : "note")}, and every rule.`;
  return [
    ...shown.map((text): Line => ({ head: "note: ", headStyles: ["dim"], text, textStyle: "dim" })),
    ...(hidden > 0 ? [{ text: more, textStyle: "dim" as const }] : []),
  ];
}

/** The result for a terminal or a log. The failures and the verdict are last, where the eye lands. */
export function text(report: GatedReport, options: TextOptions = {}): string {
  const { paint = (_, plain) => plain, columns, isVerbose = false } = options;
  const [fineSteps = [], ...stepTables] = stepSections(report, isVerbose);
  const sections = [
    heading(report, isVerbose),
    isVerbose ? everyRule(report) : foldedRules(report),
    [...fineSteps, ...noteLines(report, isVerbose)],
    ...stepTables,
    ...failureSections(report, isVerbose),
    gateSection(report),
    verdictSection(report),
  ];
  const blocks = sections.map((lines) => lines.map((line) => render(line, paint, columns)).join("\n"));
  return `${blocks.filter(Boolean).join("\n\n")}\n`;
}
