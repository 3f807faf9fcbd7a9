import { counted } from "./wording.ts";

/** A time, and what happened then. */
export type Row = [time: string, what: string];

const MOST_ROWS = 16;

/** The rows in runs of neighbours that belong together. */
function runsOf(rows: Row[], isAlike: (one: Row, other: Row) => boolean): [Row, ...Row[]][] {
  const runs: [Row, ...Row[]][] = [];
  for (const row of rows) {
    const run = runs.at(-1);
    if (run && isAlike(run[0], row)) run.push(row);
    else runs.push([row]);
  }
  return runs;
}

/** A row without the number and the duration of its request. */
const gistOf = ([, what]: Row): string => what.replace(/^#\d+ (.*?) after [\d.]+ m?s/, "$1");

const isStep = ([, what]: Row): boolean => what.startsWith("step: ");

/** A timeline for one screen. Equal rows become one, and a long one keeps only the last of each run of steps. */
export function shortened(all: Row[]): Row[] {
  const rows = runsOf(all, (one, other) => gistOf(one) === gistOf(other)).map(
    ([[time, what], ...again]): Row => [time, again.length > 0 ? `${what} (${again.length + 1} times)` : what],
  );
  if (rows.length <= MOST_ROWS) return rows;
  return runsOf(rows, (one, other) => isStep(one) && isStep(other)).flatMap((run): Row[] =>
    run.length > 2 ? [[run[0][0], `... ${counted(run.length - 1, "step")}`], ...run.slice(-1)] : run,
  );
}
