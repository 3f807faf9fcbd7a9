import type { Report } from "../runner/verdict/report.ts";
import { oneLine } from "./escape.ts";
import type { Line } from "./line.ts";
import { type StepTable, stepTables } from "./recovery.ts";
import { counted } from "./wording.ts";

/** A longer table keeps only the steps at which something went wrong. */
const MOST_ROWS = 12;

const isFine = (row: string[]): boolean => row.slice(0, -1).every((cell) => cell === "ok" || cell === "-");

function tableLines({ title, heads, rows }: StepTable, isVerbose: boolean): Line[] {
  const shown = isVerbose || rows.length <= MOST_ROWS ? rows : rows.filter((row) => !isFine(row));
  const all = [heads, ...shown].map((row) => row.map(oneLine));
  const widthOf = (at: number): number => Math.max(...all.map((row) => row[at]?.length ?? 0)) + 2;
  const hidden = rows.length - shown.length;
  return [
    { text: title },
    ...all.map((row) => ({
      head: `  ${row
        .slice(0, -1)
        .map((cell, at) => cell.padEnd(widthOf(at)))
        .join("")}`,
      text: row.at(-1) ?? "",
      isClipped: !isVerbose,
    })),
    ...(hidden > 0 ? [{ head: "  ", text: `... and ${counted(hidden, "step")} with every fault ok` }] : []),
  ];
}

/** The tables of steps by faults, as sections. Those in which all is ok fold to one line. */
export function stepSections(report: Report, isVerbose: boolean): Line[][] {
  const tables = stepTables(report);
  const fine = isVerbose ? [] : tables.filter(({ rows }) => rows.every(isFine));
  const title = fine.length > 1 ? `Faults at each step of ${fine.length} operations: all fired` : fine[0]?.title;
  return [
    title ? [{ text: `${title}, and none failed a rule.` }] : [],
    ...tables.filter((table) => !fine.includes(table)).map((table) => tableLines(table, isVerbose)),
  ];
}
