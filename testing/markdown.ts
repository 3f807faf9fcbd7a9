import { readFileSync } from "node:fs";
import { marked, type Token } from "marked";

export const tokensOf = (file: string): Token[] => marked.lexer(readFileSync(file, "utf8"));

/** What differs from run to run in onceproof's output: times, markers, ids, seeds and column widths. */
const steady = (line: string): string =>
  line
    .replace(/\b\d+(\.\d+)? m?s\b/g, "TIME")
    .replace(/marker [a-z\d]{16}/g, "marker MARKER")
    .replace(/[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}/g, "UUID")
    .replace(/seed \d+/g, "seed SEED")
    .replace(/\s+/g, " ")
    .trim();

const literal = (text: string): string => text.trim().replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");

/** The first line of a quotation that `source` lacks. Lines must come in order, and "…" stands for any text. */
export function misquoted(quotation: string, source: string): string | undefined {
  const lines = source.split("\n").map(steady);
  let next = 0;
  for (const quoted of quotation.split("\n").filter((line) => !["", "…"].includes(line.trim()))) {
    const pattern = new RegExp(`^${steady(quoted).split("…").map(literal).join(".*")}$`);
    next = lines.findIndex((line, at) => at >= next && pattern.test(line)) + 1;
    if (next === 0) return quoted;
  }
  return undefined;
}

export interface Example {
  command: string;
  exitCode: number;
  /** The parts of its output that the page quotes. */
  quoted: string[];
}

/**
 * Each `sh` block, with what the page says of it before the next one: its output in `text` blocks, and "exits 1" in a
 * paragraph. A command of which it says neither must exit 0.
 */
export function examplesIn(tokens: Token[]): Example[] {
  const examples: Example[] = [];
  for (const token of tokens) {
    const last = examples.at(-1);
    const stated = token.type === "paragraph" && /\bexits (\d)\b/.exec(token.text);
    if (last && stated) last.exitCode = Number(stated[1]);
    if (token.type !== "code") continue;
    if (token.lang === "sh") examples.push({ command: token.text, exitCode: 0, quoted: [] });
    if (token.lang === "text") last?.quoted.push(token.text);
  }
  return examples;
}

/** What stands between two headings, or from one to the end. */
export function between(tokens: Token[], first: string, next?: string): Token[] {
  const indexOf = (start: string): number => {
    const at = tokens.findIndex((token) => token.type === "heading" && token.text.startsWith(start));
    if (at < 0) throw new Error(`No heading starts with "${start}".`);
    return at;
  };
  return tokens.slice(indexOf(first), next === undefined ? undefined : indexOf(next));
}

export const blocksIn = (tokens: Token[], lang: string): string[] =>
  tokens.flatMap((token) => (token.type === "code" && token.lang === lang ? [token.text] : []));
