import { commandLine } from "../base/shell.ts";
import type { Exchange } from "../runner/verdict/report.ts";

const VARIABLE = /\$\{([A-Z_][A-Z0-9_]*)\}/g;
/** What a page, a clipboard or a terminal would not hand on as it is: all that is not visible, but for the space. */
const FRAGILE = /[^\p{L}\p{M}\p{N}\p{P}\p{S} ]/gu;
/** A program's argument has a limit, which a pipe has not. */
const MAX_ARGUMENT_CHARACTERS = 16 * 1024;
const ESCAPES: Record<string, string> = { "\n": "\\n", "\r": "\\r", "\t": "\\t" };

/** One shell word in which only the `${NAME}`s that stand for credentials are expanded. */
function word(text: string): string {
  const parts = text.split(VARIABLE);
  return parts.map((part, at) => (at % 2 === 1 ? `"\${${part}}"` : part && commandLine([part]))).join("");
}

const octal = (character: string, encoding: BufferEncoding): string =>
  ESCAPES[character] ??
  [...Buffer.from(character, encoding)].map((byte) => `\\${byte.toString(8).padStart(3, "0")}`).join("");

/** A command that prints a text, with each character that fits `fragile` spelt as its bytes. */
function printing(text: string, fragile: RegExp, encoding: BufferEncoding): string {
  const format = text
    .replace(/[\\%]/g, "$&$&")
    .replace(fragile, (character) => octal(character, encoding))
    .replace(/^-/, "\\055")
    .replace(VARIABLE, "%s");
  return ["printf", commandLine([format]), ...(text.match(VARIABLE) ?? []).map(word)].join(" ");
}

/** A header goes out in Latin-1, and curl sends an empty one only if it ends in a semicolon. */
function header(name: string, value: string): string {
  if (/^[ \t]*$/.test(value)) return word(`${name};`);
  const line = `${name}: ${value}`;
  return /[^ -~]/.test(line) ? `"$(${printing(line, /[^ -~]/g, "latin1")})"` : word(line);
}

/** A command that sends the same bytes again, once its variables are set. */
export function curl({ request: { method, url, headers, body } }: Pick<Exchange, "request">): string {
  const isPiped = body.length > MAX_ARGUMENT_CHARACTERS || body.search(FRAGILE) >= 0;
  const address = url.replace(/[^!-~]+/g, (text) => encodeURI(Buffer.from(text).toString()));
  return [
    ...(isPiped ? [`${printing(body, FRAGILE, "utf8")} |`] : []),
    `curl -i -g -X ${method} ${word(address)}`,
    ...Object.entries(headers).map(([name, value]) => `-H ${header(name, value)}`),
    ...(isPiped ? ["--data-binary @-"] : body ? [`--data-raw ${word(body)}`] : []),
  ].join(" \\\n  ");
}

/** The variables that the commands for these requests need. */
export function variablesOf(exchanges: Pick<Exchange, "request">[]): string[] {
  const texts = exchanges.flatMap(({ request: { url, headers, body } }) => [url, ...Object.values(headers), body]);
  return [...new Set(Array.from(texts.join("\n").matchAll(VARIABLE), ([, name]) => name as string))];
}
