import { HINT, looksRandom, mayBeSecret, type Secrecy } from "./names.ts";

/** A secret in a text, with the name that it stood under if it had one. */
export interface Found {
  at: number;
  value: string;
  name?: string;
}

/** Credentials that their issuers mark as such. Each group, or else the whole match, is one. */
const SHAPES = new RegExp(
  [
    /\b(?:[sr]k_(?:live|test)_|whsec_|gh[pousr]_|github_pat_|glpat-|xox[abeprs]-|shp(?:at|ss|ca)_|ya29\.)[\w-]{8,}/,
    /\b(?:sk-|npm_|AIza)[\w-]{30,}|\b(?:AKIA|ASIA)[A-Z\d]{16}\b|\bSG\.[\w-]{16,64}\.[\w-]{16,}/,
    /\b(?:pi|seti|src|cs)_\w{1,80}_secret_\w{6,}/,
    /(?<![\w-])eyJ[\w-]{8,}(?:\.[\w-]*){2,4}/,
    /-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----[\w\s+/=\\]*(?:-----END [A-Z ]{0,20}PRIVATE KEY-----)?/,
    /\b(?:Bearer|Basic) (?=[\w.~+/-]{0,40}(?:\d|[a-z][A-Z]))([\w.~+/-]{12,}=*)/,
    // In a URL: a password, a token in the user's place, and the end of a Slack hook.
    /:\\?\/\\?\/(?:[^\s:/@"']{0,200}:([^\s/"']{1,300})|(\w{20,300}))@/,
    /hooks\.slack\.com\\?\/services\\?\/([\w/\\]{20,}\w)/,
  ]
    .map(({ source }) => source)
    .join("|"),
  "gd",
);

const NAME_END = new RegExp(`(?:${HINT.source})[\\w.-]{0,40}`, "gi");
const QUOTE = String.raw`(?:\\{0,3}["']|&quot;)`;
const GAP = String.raw`\s{0,40}`;
const ASSIGNS = String.raw`(?:\]|%5[dD])?(?:\[\d{0,3}\]|%5[bB]\d{0,3}%5[dD])?${QUOTE}?\]? {0,8}(?::|=>?|%3[dD])`;

const sticky = (source: string): RegExp => new RegExp(source, "y");
/** What leads from a name to a quoted value: `": "`, `: ["`, `": {"value": "`, and `" value="` after `name="`. */
const TO_QUOTED = sticky(
  String.raw`(?:${ASSIGNS}${GAP}(?:(\[)${GAP}|\{[^{}]{0,200}?\b(?:value|key)${QUOTE}?:${GAP})?|${QUOTE},?${GAP}${QUOTE}?(?:[vV]alue|content)${QUOTE}?[:=]${GAP})(${QUOTE})`,
);
const TO_NEXT_ITEM = sticky(`${QUOTE},${GAP}(${QUOTE})`);
const TO_BARE = sticky(`${ASSIGNS} {0,8}`);
const TO_CONTENT = sticky(String.raw`(?: [^<>]{0,200})?(?<!/)>${GAP}(?:<!\[CDATA\[)?`);
const TO_ARGUMENT = sticky(` {1,8}(?!-)(${QUOTE})?`);

const IN_QUOTES: Record<string, RegExp> = {
  '"': /[^"\\\n]*(?:\\.[^"\\\n]*)*/y,
  "'": /[^'\n]*/y,
  "&quot;": /(?:(?!&quot;).)*/y,
};
/** In JSON within JSON, the value ends at the first quote with as few backslashes as opened it. */
const IN_ESCAPED_QUOTES = /(?:\\{3}"|(?!\\"|\\')[^"\n])*/y;
const BARE = /(?:\$\{[\w#]+\}|\{\{[\w. -]{1,60}\}\}|(?!%26)[^\s&"'<>;,\\{}[\]])*/y;
const SCHEME = /(?:Bearer|Basic|Token|Key|ApiKey|Digest|OAuth) /iy;
const REST_OF_LINE = /[^\r\n"\\]*/y;
const CONTENT = /(?:(?!\]\]>)[^<])*/y;

function matchAt(pattern: RegExp, text: string, at: number): RegExpExecArray | null {
  pattern.lastIndex = at;
  return pattern.exec(text);
}

type Value = Omit<Found, "name"> & { isProse?: boolean };

const valueAt = (pattern: RegExp, text: string, at: number): Value => ({
  at,
  value: matchAt(pattern, text, at)?.[0] ?? "",
});
const quotedAt = (quote: string, text: string, at: number): Value =>
  valueAt(IN_QUOTES[quote] ?? IN_ESCAPED_QUOTES, text, at);
const endOf = ({ at, value }: Value): number => at + value.length;

function quotedValues(text: string, from: number): Value[] | undefined {
  const lead = matchAt(TO_QUOTED, text, from);
  if (!lead) return undefined;
  let last = quotedAt(lead[2] as string, text, from + lead[0].length);
  const values = [last];
  while (lead[1]) {
    const next = matchAt(TO_NEXT_ITEM, text, endOf(last));
    if (!next) break;
    last = quotedAt(next[1] as string, text, endOf(last) + next[0].length);
    values.push(last);
  }
  return values;
}

function bareValue(text: string, from: number, name: string): Value | undefined {
  const lead = matchAt(TO_BARE, text, from)?.[0];
  if (lead === undefined) return undefined;
  const at = from + lead.length + (matchAt(SCHEME, text, from + lead.length)?.[0].length ?? 0);
  if (/cookie$/i.test(name) && lead.startsWith(":")) return valueAt(REST_OF_LINE, text, at);
  const found = valueAt(BARE, text, at);
  // After `token: `, a plain word with more behind it begins a sentence.
  const isProse =
    /^: /.test(lead) && /^[A-Za-z][a-z]*\.?$/.test(found.value) && !/^[\r\n]?$/.test(text[endOf(found)] ?? "");
  return { ...found, isProse: isProse && at === from + lead.length };
}

/** The values that the name from `start` to `end` is given: in JSON, a form, a URL, XML, a log or a command. */
function valuesOf(text: string, start: number, end: number): Value[] {
  const name = text.slice(start, end);
  const isTag = /<([\w-]+:)?$/.test(text.slice(Math.max(0, start - 20), start));
  const content = isTag && matchAt(TO_CONTENT, text, end);
  if (content) return [valueAt(CONTENT, text, end + content[0].length)];
  const argument = name.startsWith("-") && matchAt(TO_ARGUMENT, text, end);
  if (argument) {
    const at = end + argument[0].length;
    return [argument[1] ? quotedAt(argument[1], text, at) : valueAt(BARE, text, at)];
  }
  return quotedValues(text, end) ?? [bareValue(text, end, name) ?? []].flat();
}

/** Where the name around a hint begins. The end of an escape before it, such as `\n` or `%3F`, is no part of it. */
function startOfName(text: string, hint: number): number {
  let start = hint;
  while (start > 0 && hint - start < 40 && /[\w.-]/.test(text[start - 1] as string)) start--;
  const escaped = /^(%[\da-f]{2}|\\u[\da-f]{4}|\\[nrt])/i.exec(text.slice(Math.max(0, start - 1), start + 5));
  return escaped ? Math.min(hint, Math.max(0, start - 1) + escaped[0].length) : start;
}

function byName(text: string, secrecyOf: (name: string) => Secrecy): Found[] {
  const found: Found[] = [];
  NAME_END.lastIndex = 0;
  for (let hint = NAME_END.exec(text); hint; hint = NAME_END.exec(text)) {
    const [start, end] = [startOfName(text, hint.index), NAME_END.lastIndex];
    const name = text.slice(start, end);
    const secrecy = secrecyOf(name);
    // A field named just `key` is more often the idempotency key or an id. In a query or a command it is a credential.
    if (secrecy === "public" || (/^keys?$/i.test(name) && text[end] !== "=")) continue;
    for (const { at, value, isProse } of valuesOf(text, start, end)) {
      const isShortCode = /^\d{4,5}$/.test(value) && /(otp|passcode|password)$/i.test(name);
      const isSecret = !isProse && (isShortCode || mayBeSecret(value)) && (secrecy === "secret" || looksRandom(value));
      if (isSecret) found.push({ at, value: value.trimEnd(), name });
      // No character is read twice, whatever the text.
      NAME_END.lastIndex = at + value.length;
    }
  }
  return found;
}

function byShape(text: string): Found[] {
  // Most texts have none, and `matchAll` copies the whole pattern for each.
  if (text.search(SHAPES) < 0) return [];
  return [...text.matchAll(SHAPES)].flatMap((match) => {
    const group = Math.max(0, match.findLastIndex(Boolean));
    const [at, value] = [match.indices?.[group]?.[0] ?? 0, match[group] as string];
    return /^\$\{?[A-Z_][\w#]*\}?$|^\{\{.*\}\}$/.test(value) ? [] : [{ at, value }];
  });
}

/** The secrets that a text shows by their names or their shapes. It may be of any format, and cut anywhere. */
export function findSecrets(text: string, secrecyOf: (name: string) => Secrecy): Found[] {
  return [...byName(text, secrecyOf), ...byShape(text)];
}

/** The same in order of place, with those that overlap made one. */
export function inOrder(text: string, all: Found[]): Found[] {
  const apart: Found[] = [];
  for (const one of all.toSorted((a, b) => a.at - b.at)) {
    const last = apart.at(-1);
    if (!last || one.at >= endOf(last)) apart.push({ ...one });
    else last.value = text.slice(last.at, Math.max(endOf(last), endOf(one)));
  }
  return apart;
}
