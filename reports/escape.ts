/** Controls, line and direction marks, and what XML does not allow. */
const UNPRINTABLE = /[\p{Cc}\p{Cs}\p{Zl}\p{Zp}\u200e\u200f\u202a-\u202e\u2066-\u2069\ufffe\uffff]/gu;

/** Text with its unprintable characters spelt out. Line ends and tabs stay. */
export function printable(text: string): string {
  // Nearly every text is plain ASCII, which is much quicker to tell.
  if (!/[^ -~\n]/.test(text)) return text;
  return text.replace(UNPRINTABLE, (character) =>
    "\n\t".includes(character) ? character : `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

export const oneLine = (text: string): string => printable(text.replace(/\s*[\r\n]\s*/g, " "));

/** Text for a terminal or a CI log, in which no line can be read as a command to the CI system. */
export function forLog(text: string): string {
  return printable(text)
    .replace(/^(\s*):(?=:)/gm, "$1: ")
    .replace(/##(?=\w*\[)/g, "# #");
}

const ENTITIES: Record<string, string> = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "'": "&#39;" };

export const forMarkup = (text: string): string =>
  printable(text).replace(/[&<>"']/g, (character) => ENTITIES[character] as string);

export function forMarkdown(text: string): string {
  return oneLine(text)
    .replace(/[\\`*_[\]()|~#!$]|:(?=\/\/|:)|(?<=www)\./g, "\\$&")
    .replace(/[&<>@]/g, (character) => ({ "&": "&amp;", "<": "&lt;", ">": "&gt;" })[character] ?? "&#64;");
}
