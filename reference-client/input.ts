import { type Info, parse as parseCsv } from "csv-parse/sync";
import { parse as parseJson } from "lossless-json";
import { Problem, reasonOf } from "../base/problem.ts";
import { checkPayouts, type Payout, type Placed, quoted } from "./payout.ts";
import { isErrorValue } from "./spreadsheet.ts";

interface Item {
  value: unknown;
  place: string;
}

const COLUMNS = ["id", "supplier", "invoice", "amount", "currency"];

const atLine = (line: number): string => `Input line ${line}`;
const refusal = (message: string): Problem => new Problem(`${message}. Nothing was paid.`);

/** A number that would be written back in another way stays text: `42.00` is not 42, and a long id keeps its digits. */
const parseNumber = (written: string): number | string =>
  String(Number(written)) === written && !/^\d{16}/.test(written) ? Number(written) : written;

function jsonLines(text: string): Item[] {
  return text.split("\n").flatMap((line, at) => {
    try {
      return line.trim() === "" ? [] : { value: parseJson(line.trim(), null, parseNumber), place: atLine(at + 1) };
    } catch (error) {
      throw refusal(`${atLine(at + 1)} is not JSON: ${reasonOf(error)}. Each line must be one whole payout`);
    }
  });
}

function jsonArray(text: string): Item[] {
  try {
    const values = parseJson(text, null, parseNumber) as unknown[];
    return values.map((value, at) => ({ value, place: `Input item ${at + 1}` }));
  } catch (error) {
    const before = text.slice(0, Number(/position (\d+)$/.exec(reasonOf(error))?.[1]));
    throw refusal(`${atLine(before.split("\n").length)} is not JSON: ${reasonOf(error)}`);
  }
}

function csvRows(text: string, delimiter: string): { record: string[]; info: Info }[] {
  try {
    return parseCsv(text, {
      delimiter,
      from_line: /^"?sep=/i.test(text) ? 2 : 1,
      info: true,
      trim: true,
      relax_column_count: true,
      skip_records_with_empty_values: true,
    }) as unknown as { record: string[]; info: Info }[];
  } catch (error) {
    throw refusal(`The input does not start with [ or {, and is not valid CSV: ${reasonOf(error)}`);
  }
}

/**
 * Two stray quotes make valid CSV of the rows between them. The cell then holds a line break and every column of a row,
 * among them an amount and a currency, which tells it from a multi-line address or note.
 */
function checkMergedRows(record: string[], lastLine: number, delimiter: string): void {
  const hasMergedRows = record.some((cell) => {
    if (!cell.includes("\n")) return false;
    const parts = cell.split("\n").flatMap((line) => line.split(delimiter).map((part) => part.trim()));
    const hasAmount = parts.some((part) => /^\d[\d.,]*$/.test(part));
    return parts.length > COLUMNS.length && hasAmount && parts.some((part) => /^[a-z]{3}$/i.test(part));
  });
  if (!hasMergedRows) return;
  const firstLine = lastLine - record.join("").split("\n").length + 1;
  throw refusal(
    `${atLine(firstLine)} has a quote that is not closed until line ${lastLine}, which merges these rows into one. Remove the stray quotes. If the cell is meant to hold this text, use JSON`,
  );
}

function csv(text: string): Item[] {
  // Whether the first line is the header or Excel's `sep=`, the first separator in it is the file's.
  const delimiter = /[,;\t|]/.exec(text)?.[0] ?? ",";
  const records = csvRows(text, delimiter);
  for (const { record, info } of records) checkMergedRows(record, info.lines, delimiter);
  const [header, ...rows] = records;
  if (!header) return [];
  const names = header.record.map((name) => name.trim().toLowerCase());
  const absent = COLUMNS.filter((name) => !names.includes(name));
  const twice = names.find((name, at) => name !== "" && names.indexOf(name) < at);
  const errorValue = header.record.find(isErrorValue);
  if (errorValue) throw refusal(`${atLine(header.info.lines)} has the spreadsheet error value ${quoted(errorValue)}`);
  if (absent.length > 0) {
    throw refusal(
      `${atLine(header.info.lines)} has no column named ${absent.join(", ")}. CSV must start with its header, and JSON with [ or {`,
    );
  }
  if (twice) throw refusal(`${atLine(header.info.lines)} has two columns named ${quoted(twice)}`);

  return rows.map(({ record, info }) => {
    const place = atLine(info.lines);
    // An amount such as 1,200 with no quotes moves every cell after it, so no row is padded or cut to fit.
    if (record.length !== names.length) {
      throw refusal(
        `${place} has ${record.length} cells, and the header has ${names.length}. Write amounts in digits only, and put text that has a separator in quotes`,
      );
    }
    const cells = record.map((cell, at) => [names[at], cell.trim()]).filter(([, cell]) => cell !== "");
    const stray = cells.find(([name]) => name === "");
    if (stray) throw refusal(`${place} has ${quoted(stray[1])} in a column with no name`);
    return { value: Object.fromEntries(cells), place };
  });
}

/** The payouts in CSV, a JSON array or JSON lines, by id, each with its place. */
export function readPayouts(given: string): Map<string, Placed> {
  const text = given.replace(/^\uFEFF/, "").replace(/\r\n?/g, "\n");
  const read = /^\s*\[/.test(text) ? jsonArray : /^\s*\{/.test(text) ? jsonLines : csv;
  const items = read(text);
  if (items.length === 0) throw refusal(text.trim() === "" ? "The input is empty" : "The input has no payouts");
  return checkPayouts(
    items.map(({ value }) => value),
    (at) => (items[at] as Item).place,
  );
}

/** The payouts in CSV, a JSON array or JSON lines. */
export function parsePayouts(text: string): Payout[] {
  return [...readPayouts(text).values()].map(({ payout }) => payout);
}
