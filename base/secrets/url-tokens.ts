import type { Found } from "./find.ts";
import { isIdName } from "./names.ts";

/** A random-looking component of a URL. */
export interface UrlToken extends Found {
  /** `credential`: the URL or its field has a word such as "reset" before it. `random`: only its shape is evidence. */
  urlContext: "credential" | "random";
  /** It has the shape of a resource id, and follows this path segment. */
  collection?: string;
}

/** Percent-encoding (also doubled), JSON escapes and HTML entities of the characters that structure a URL. */
const ESCAPE =
  /%(?:25){0,2}(2[36bf]|3[adf])|\\{1,4}u00(2[36bf]|3[acdef])|&#x(2f|3d);|\\{1,7}(\/)|(&)amp;|\\{1,7}(")|\\{1,2}[nrt]/gi;
const URL_START = String.raw`(?<![a-z\d+.-])[a-z][a-z\d+.-]{0,30}:\/\/[^\s"'<>/?#]*`;
const PATH_START = String.raw`(?<=^|[\s"'<>=(])(?<!--[\w-]{1,20}[ =]'?)(?=[/?#])`;
const URL_PATTERN = new RegExp(String.raw`(${URL_START}|${PATH_START})([^\s"'<>\\|^\x60]*)`, "gi");
/** A directory's name may look random too. */
const FILE_PATH =
  /^file:|^\/(tmp|var|usr|etc|opt|home|Users|private|nix|proc|mnt|srv|root)\/|^\/[^?#]*(\.([cm]?[jt]s|py|rb|go|java|ya?ml|pem|log|sock)\b|\/node_modules\/)/;
/** A placeholder or a mask, a parameter with its value, or a path segment. */
const COMPONENT =
  /\$\{[\w#]+\}|\{\{[\w. -]+\}\}|(?<=[?&#;])([\w.[\]-]{1,60})=(?!\/[a-z]+\/|\w+:\/\/)([\w.~+/=%-]+)|[\w.~+%-]+=*/g;
const CREDENTIAL_WORD =
  /reset|verif|confirm|magic|invit|activat|log-?in|sign-?in|unsubscrib|recover|passw|token|secret|otp|redeem|claim\b|unlock|auth(?!or(?!i))|sso\b|hooks?\b|\bshare/i;

const UUID = /[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}/i;
/** A UUID, a ULID, a MongoDB ObjectId, or an id with a type prefix such as `ord_`. */
const RESOURCE_ID = new RegExp(
  String.raw`^(?:(?:[a-z]{2,12}[_-])?${UUID.source}|[0-7][\dA-HJKMNP-TV-Z]{25}|[\da-f]{24}|(?:[a-z]{2,12}_){1,2}[A-Za-z\d]{6,32})$`,
);
const WORD =
  /^(?:[a-z]{0,24}(?:[A-Z][a-z]{2,19}|I[dns]|O[fnr]|To|By|At|No){0,6}|[A-Z]{1,15}|[a-z]{3,15}\d[a-z]{3,15})\d{0,4}$|^\d{1,20}$|^\d+T\d+Z?$/;
const MIN_RANDOM_LENGTH = 12;
const MIN_CREDENTIAL_LENGTH = 5;
const FIELD_NAME_LENGTH = 40;

/** Returns `text` with its escapes decoded, and for each decoded character its offset in `text`. */
function decodeEscapes(text: string): { decoded: string; getOffset(index: number): number } {
  const offsets: number[] = [];
  let nextOffset = 0;
  const decoded = text.replace(ESCAPE, (escaped: string, ...groups) => {
    const [percent, unicode, entity, slash, ampersand, quote, offset] = groups;
    while (nextOffset <= offset) offsets.push(nextOffset++);
    nextOffset = offset + escaped.length;
    const hex = percent ?? unicode ?? entity;
    return hex ? String.fromCharCode(Number.parseInt(hex, 16)) : (slash ?? ampersand ?? quote ?? " ");
  });
  return { decoded, getOffset: (index) => offsets[index] ?? nextOffset + index - offsets.length };
}

function isRandom(value: string, isCredential: boolean): boolean {
  if (value.length < (isCredential ? MIN_CREDENTIAL_LENGTH : MIN_RANDOM_LENGTH)) return false;
  if (UUID.test(value)) return true;
  const parts = value.replace(/%[\da-f]{2}/gi, "-").split(/[^A-Za-z\d]+/);
  const randomLength = parts.filter((part) => !WORD.test(part)).join("").length;
  if (!isCredential) return randomLength >= 8;
  const isDate = /^\d{4}-\d\d-\d\d/.test(value);
  return randomLength >= 4 || (!isDate && /\d{4}|[a-z]{16}|^[A-Z\d-]{6,}$/.test(value));
}

/** Returns the tokens in the path, query and fragment `tail`, with offsets into `tail`. */
function findTokensInTail(tail: string, hasCredentialField: boolean): UrlToken[] {
  const tokens: UrlToken[] = [];
  let followsCredentialWord = false;
  let previousSegment = "";
  for (const { 0: component, 1: name, 2: parameterValue, index } of tail.matchAll(COMPONENT)) {
    const value = (parameterValue ?? component).replace(/\.[a-z]{3,4}$|\.$/, "");
    const at = index + (name === undefined ? 0 : name.length + 1);
    const isTruncated = tail[index + component.length] === "…";
    const isCredential = hasCredentialField || followsCredentialWord || name === "code";
    const isNamedId = name !== undefined && (/idempoten/i.test(name) || (isIdName(name) && !isCredential));
    if (!/^[${]/.test(value) && !isTruncated && !isNamedId && isRandom(value, isCredential)) {
      const collection = name === undefined && RESOURCE_ID.test(value) ? previousSegment : undefined;
      tokens.push({ at, value, urlContext: isCredential ? "credential" : "random", collection });
    } else if (name === undefined) {
      followsCredentialWord = hasCredentialWord(value) || (followsCredentialWord && !isCollectionName(value));
    }
    previousSegment = value;
  }
  return tokens;
}

/** Returns the random-looking path segments, parameter values and fragments of the URLs in `text`. */
export function findUrlTokens(text: string): UrlToken[] {
  if (!/[/?#]|%2f|%252f|u002f/i.test(text)) return [];
  const { decoded, getOffset } = decodeEscapes(text);
  return [...decoded.matchAll(URL_PATTERN)].flatMap(({ 0: url, 1: origin = "", 2: tail = "", index }) => {
    if (tail.length < MIN_CREDENTIAL_LENGTH || FILE_PATH.test(url.slice(0, 1000))) return [];
    const fieldName = /([\w-]+)["':=> ]+$/.exec(decoded.slice(Math.max(0, index - FIELD_NAME_LENGTH), index))?.[1];
    return findTokensInTail(tail, hasCredentialWord(fieldName ?? "")).map((token) => {
      const start = index + origin.length + token.at;
      const at = getOffset(start);
      return { ...token, at, value: text.slice(at, getOffset(start + token.value.length)) };
    });
  });
}

/** Returns true for a plural such as `orders`, after which a path has an id. */
export const isCollectionName = (segment: string): boolean => /[a-z]{2}[a-rt-z]s$/.test(segment);

/** Returns true if `name` suggests that its value grants access, as `invitation_id` does. */
export const hasCredentialWord = (name: string): boolean => CREDENTIAL_WORD.test(name);
