import type { Found } from "./find.ts";

/** A run of letters and digits. An escape before it, such as `%3D` or `\n`, is matched apart. */
const ALPHANUMERIC_RUN = /\$\{[\w#]+\}|%(?:25)?[\da-f]{2}|\\u[\da-f]{4}|\\[nrt]|([a-z\d]+)/gi;
const CONTEXT_LENGTH = 48;

/** The name of a field or a header whose number is a status, a count, a size or a time. */
const METRIC_NAME =
  /(status|status[_-]?code|count|total|amount|quantity|length|size|limit|remaining|port|retry-after|duration|elapsed|time|timestamp|seconds|expires[_-]?in|max-age|[_-](ms|at))$/i;
/** What precedes a number that is part of a decimal, a time, a date, a UUID or an address. */
const NUMERIC_PREFIX =
  /(\d\.|(^|\D)\d\d:|(\/\/[^/\s]*|\d\.\d+|localhost|\]):|\d [A-Z][a-z]{2} |\b[\da-f]{8}(-[\da-f]{4}){0,3}-)$/;
/** What follows a number that is part of one of those, or that has a unit. */
const NUMERIC_SUFFIX = /^([.:]\d|-\d\d-\d\d|(-[\da-f]{4}){3}-| (ms|s|min|h|bytes|KiB|characters|calls|sends|times)\b)/;
/** What precedes a value in a URL, in JSON or XML, or after a name. */
const VALUE_PREFIX = /(^|[/="'>[]|%(2f|3d)|["']: ?|(code|pin|otp|cv[cv]):? (is )?)$/i;

/** Returns true if the match of `value` at `at` is a status, a count or a time that only has the same characters. */
function isCoincidence(text: string, at: number, value: string, fieldName: string): boolean {
  const prefix = text.slice(Math.max(0, at - CONTEXT_LENGTH), at);
  const suffix = text.slice(at + value.length, at + value.length + CONTEXT_LENGTH);
  const isStartOfSentence = at === 0 && suffix.startsWith(" ");
  if (value.length < 4 && (isStartOfSentence || !VALUE_PREFIX.test(prefix))) return true;
  if (!/^\d+$/.test(value)) return false;
  const name = at === 0 ? fieldName : (/([\w-]+)[\\"']*[:=>] ?[\\"']*$/.exec(prefix)?.[1] ?? "");
  return METRIC_NAME.test(name) || NUMERIC_PREFIX.test(prefix) || NUMERIC_SUFFIX.test(suffix);
}

/** Returns the ways in which a request or a response writes `value`. Planted keys refer to these by index. */
function getWritings(value: string): string[] {
  const escaped = JSON.stringify(value).slice(1, -1);
  return [value, escaped, encodeURIComponent(Buffer.from(value).toString()), escaped.replaceAll("/", "\\/")];
}

const listRuns = (text: string): RegExpExecArray[] => [...text.matchAll(ALPHANUMERIC_RUN)].filter((match) => match[1]);

interface IndexEntry {
  name: string;
  writing: string;
  /** Of the indexed run within `writing`. */
  offset: number;
}

/**
 * Secrets that `setup` and `before` saved. They match only as whole words, since they may be a few digits long, and
 * are looked up by word, since `before` saves new ones for every call.
 */
export class SavedValues {
  readonly #values = new Set<string>();
  readonly #writingsByName = new Map<string, string[]>();
  readonly #entriesByRun = new Map<string, IndexEntry[]>();

  hasValue(value: string): boolean {
    return this.#values.has(value);
  }

  getWritings(name: string): string[] | undefined {
    return this.#writingsByName.get(name);
  }

  add(name: string, value: string): void {
    const writings = getWritings(value);
    this.#values.add(value);
    this.#writingsByName.set(name, writings);
    for (const writing of new Set(writings)) {
      const [run] = listRuns(writing).sort((a, b) => b[0].length - a[0].length);
      if (!run) continue;
      const entries = this.#entriesByRun.get(run[0]) ?? [];
      this.#entriesByRun.set(run[0], [...entries, { name, writing, offset: run.index }]);
    }
  }

  /** Returns the occurrences in `text`, in order. `fieldName` names the header or field that `text` is the value of. */
  find(text: string, fieldName: string): Required<Found>[] {
    if (this.#values.size === 0) return [];
    const occurrences: Required<Found>[] = [];
    let end = 0;
    for (const { 0: run, index } of listRuns(text)) {
      const entry = this.#entriesByRun
        .get(run)
        ?.find(({ writing, offset }) => index - offset >= end && text.startsWith(writing, index - offset));
      if (!entry || isCoincidence(text, index - entry.offset, entry.writing, fieldName)) continue;
      occurrences.push({ at: index - entry.offset, value: entry.writing, name: entry.name });
      end = index - entry.offset + entry.writing.length;
    }
    return occurrences;
  }
}
