import type { Row } from "./sequence.ts";

/** This many lines fit under the heading on a laptop's first screen. */
const MAX_LINES = 15;
const NEEDS: Row["need"][] = ["failure", "cause", "context", undefined];

/** The kept rows, with each run of others as a list. A run of one is no longer than its fold, so it stays. */
function linesOf(rows: Row[], kept: Set<Row>): (Row | Row[])[] {
  const lines: (Row | Row[])[] = [];
  for (const row of rows) {
    const last = lines.at(-1);
    if (kept.has(row)) lines.push(row);
    else if (Array.isArray(last)) last.push(row);
    else lines.push([row]);
  }
  return lines.map((line) => (Array.isArray(line) && line.length === 1 ? (line[0] as Row) : line));
}

/** Folds the rows that a failure needs least, until its diagram is short. One with no failure stays whole. */
export function folded(rows: Row[]): (Row | Row[])[] {
  if (rows.length <= MAX_LINES || !rows.some(({ mark }) => mark === "wrong")) return rows;
  const kept = new Set(rows.filter(({ need }) => need === "failure"));
  const end = rows.findLastIndex((row) => kept.has(row));
  const story = rows.filter(({ need, kind }, at) => at <= end || (need === "cause" && kind !== "note"));
  for (const row of NEEDS.flatMap((need) => story.filter((one) => one.need === need && !kept.has(one)))) {
    if (linesOf(rows, kept.add(row)).length > MAX_LINES) kept.delete(row);
  }
  return linesOf(rows, kept);
}
