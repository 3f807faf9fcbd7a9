import { tolerances } from "../config/tolerances.ts";

/** One that is never closed runs to the end, so that a broken statement shows no value either. */
const TOKEN = new RegExp(
  [
    /(?<comment>--[^\n]*|\/\*.*?(?:\*\/|$))/,
    /[eE]'(?:[^'\\]+|\\.?|'')*(?:'|$)/,
    /(?:[bBxXnN]|[uU]&)?'(?:[^']+|'')*(?:'|$)/,
    /(?<tag>\$(?:[A-Za-z_]\w*)?\$).*?(?:\k<tag>|$)/,
    /\$\d+|(?:- ?)?\.?\d[\w.]*(?:(?<=[eE])[-+]\d+)?/,
    /(?<word>"[^"]*(?:"|$)|[\p{L}_][\p{L}\d_$]*)/u,
  ]
    .map(({ source }) => source)
    .join("|"),
  "gsu",
);

/** A constant, or a name that was generated, such as a cursor's or a partition's. */
const VALUE_WORD = /^(true|false|null)$|\d{4}|(?=[a-z]*\d)[a-z\d]{16}/i;

/** A statement without comments and values, so that it is the same for every call and may be shown. */
export function statementName(sql: string): string {
  return sql
    .replace(TOKEN, (...found) => {
      const { comment, word } = found.at(-1) as Record<string, string | undefined>;
      return comment ? " " : word && !VALUE_WORD.test(word) ? word : "?";
    })
    .replace(/\s+/g, " ")
    .replace(/([(,[=]) ?\?/g, (_, before) => `${before}${"([".includes(before) ? "" : " "}?`)
    .replace(/\?(?: ?, \?)+/g, "?")
    .replace(/\(\?\)(?: ?, ?\(\?\))+/g, "(?)")
    .replace(/\b(savepoint|release(?: savepoint)?|rollback to(?: savepoint)?) [^\s;]+/gi, "$1 ?")
    .replace(/((?:^|;) ?set (?:local |session )?[\w.]+ ?(?:=|to\b))[^;]*/gi, "$1 ?")
    .replace(/^ |[ ;]+$/g, "")
    .slice(0, tolerances.stepNameCharacters);
}

const SETS_UP =
  /^$|^(set|show|reset|discard|deallocate|listen|unlisten)\b|^select (\?|(pg_catalog\.)?(version|current_schema)\(\))( as \w+)?$|^select .* from (pg_catalog\.)?pg_type\b/i;

/** Whether a statement, by its name, only prepares or checks a connection. */
export const isSetUpStatement = (name: string): boolean => name.split(";").every((one) => SETS_UP.test(one.trim()));
