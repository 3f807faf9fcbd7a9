import { forLog } from "../reports/escape.ts";

export function say(text: string): void {
  process.stdout.write(`${forLog(text)}\n`);
}

export function complain(text: string): void {
  process.stderr.write(`onceproof: ${forLog(text).replaceAll("\n", "\n  ")}\n`);
}

/** Rows in aligned columns. */
export function columns(rows: string[][]): string {
  const widths: number[] = [];
  for (const row of rows) for (const [at, cell] of row.entries()) widths[at] = Math.max(widths[at] ?? 0, cell.length);
  return rows
    .map((row) =>
      row
        .map((cell, at) => (at < row.length - 1 ? cell.padEnd(widths[at] ?? 0) : cell))
        .join("  ")
        .trimEnd(),
    )
    .join("\n");
}
