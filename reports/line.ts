import { forLog, oneLine } from "./escape.ts";

export type Style = "green" | "red" | "yellow" | "dim" | "bold";
export type Paint = (style: Style, text: string) => string;

/** One line of a log, which a terminal may show as several. */
export interface Line {
  /** A label or an indent, which is never broken. */
  head?: string;
  text: string;
  headStyles?: Style[];
  textStyle?: Style;
  /** The indent of the rows after the first; by default they line up with the text. */
  hang?: number;
  /** It is for copying, so it is never broken. */
  isWhole?: boolean;
  /** It is a row of a table, so it is cut short and not broken. */
  isClipped?: boolean;
  /** Follows the text, and stays on one row. */
  tail?: string;
}

/** With less room than this beside its head, a text is left to the terminal. */
const LEAST_ROOM = 16;

/** Breaks at spaces, and keeps a word whole even if it does not fit. */
function wrapped(words: string[], first: number, later: number): string[] {
  const rows: string[] = [];
  for (const word of words) {
    const row = rows.at(-1);
    const fits = row !== undefined && row.length + 1 + word.length <= (rows.length === 1 ? first : later);
    if (fits) rows[rows.length - 1] = `${row} ${word}`;
    else rows.push(word);
  }
  return rows;
}

/** Cuts a text to fit. What it ends with in brackets stays, if that leaves room for its start. */
function clipped(text: string, room: number): string {
  if (text.length <= room) return text;
  const [brackets = ""] = / \([^()]*\)$/.exec(text) ?? [];
  const end = room - brackets.length > LEAST_ROOM ? brackets : "";
  return `${text.slice(0, room - end.length - 1).replace(/[\ud800-\udbff]$/, "")}…${end}`;
}

function rowsOf({ text, tail, isWhole, isClipped }: Line, first: number, later: number): string[] {
  const words = [...oneLine(text).split(" "), ...(tail ? [oneLine(tail)] : [])];
  if (isWhole || first < LEAST_ROOM) return [words.join(" ")];
  return isClipped ? [clipped(words.join(" "), first)] : wrapped(words, first, later);
}

export function render(line: Line, paint: Paint, columns: number = Number.POSITIVE_INFINITY): string {
  const { headStyles = [], textStyle } = line;
  const head = forLog(oneLine(line.head ?? ""));
  const { hang = head.length } = line;
  // Each row is escaped by itself, since a break may put a command to the CI system at the start of one.
  const rows = rowsOf(line, columns - head.length, columns - hang)
    .map((row) => forLog(row).trimEnd())
    .map((row) => (textStyle && row ? paint(textStyle, row) : row));
  const label = head.replace(/\S(.*\S)?/, (words) => headStyles.reduce((all, style) => paint(style, all), words));
  return `${label}${rows.join(`\n${" ".repeat(hang)}`)}`.trimEnd();
}

export const indented = (line: Line): Line => ({
  ...line,
  head: `  ${line.head ?? ""}`,
  hang: line.hang === undefined ? undefined : line.hang + 2,
});
