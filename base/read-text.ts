import { readFileSync, statSync } from "node:fs";
import { Problem, reasonOf } from "./problem.ts";

export const MAX_FILE_BYTES = 64 * 1024 * 1024;

/** Bytes that a user typed or saved, as text. Nothing is guessed: they are UTF-8, with or without a BOM. */
export function decodeText(bytes: Buffer, name: string): string {
  try {
    if (!bytes.includes(0)) return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    // UTF-16 and the Windows code pages get the same message.
  }
  throw new Problem(`${name} is not UTF-8 text. Save it as UTF-8.`);
}

const UTF16_BY_BOM: Record<string, string> = { fffe: "utf-16le", feff: "utf-16be" };

/** A file that a spreadsheet or PowerShell may have saved: UTF-8, or UTF-16 where its BOM says so. */
export function decodeExport(bytes: Buffer, name: string): string {
  const utf16 = UTF16_BY_BOM[bytes.toString("hex", 0, 2)];
  if (!utf16) return decodeText(bytes, name);
  try {
    return new TextDecoder(utf16, { fatal: true }).decode(bytes);
  } catch {
    throw new Problem(`${name} is damaged UTF-16 text. Save it as UTF-8.`);
  }
}

/** `what` names the file in errors: "config", "contract". */
export function readText(file: string, what: string, decode: typeof decodeText = decodeText): string {
  let bytes: Buffer;
  try {
    const stats = statSync(file);
    if (stats.size > MAX_FILE_BYTES) throw new Error(`it is over ${MAX_FILE_BYTES / 2 ** 20} MiB`);
    bytes = readFileSync(file);
  } catch (error) {
    const isMissing = (error as NodeJS.ErrnoException).code === "ENOENT";
    throw new Problem(`Cannot read the ${what} ${file}: ${isMissing ? "there is no such file" : reasonOf(error)}.`);
  }
  return decode(bytes, `The ${what} ${file}`);
}
