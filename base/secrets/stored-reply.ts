import { hash } from "node:crypto";
import type { Secrets } from "./secrets.ts";

const MARK = /\$\{HIDDEN#(\d+)\}/g;

/** Enough to know a value again, and too little to get it back. */
const digestOf = (value: string, salt: string): string => `1${hash("sha256", salt + value, "buffer").readUInt32BE()}`;

/** A reply's text for a file. A secret may be its id, so each leaves a digest, by which a later run knows a replay. */
export function storedText(text: string, salt: string, secrets: Secrets): string {
  return secrets.hideFound(secrets.hideToRestore(text), (value) => `\${HIDDEN#${digestOf(value, salt)}}`);
}

/**
 * A stored text as it was, so far as the `later` texts have its secrets again. Any other becomes a number, which equals
 * nothing in them and keeps JSON valid wherever it stands.
 */
export function recalledText(stored: string, salt: string, later: string[], secrets: Secrets): string {
  if (!stored.match(MARK)) return secrets.restore(stored);
  const candidates = later
    .map((text) => secrets.hideToRestore(text))
    .flatMap((text) => [
      ...secrets.find(text).map(({ value }) => value),
      ...[/"/, /[\s"'<>]/, /[^\w-]/].flatMap((separator) => text.split(separator)),
    ]);
  const values = new Map([...new Set(candidates)].map((value) => [digestOf(value, salt), value]));
  return secrets.restore(stored.replace(MARK, (_, digest) => values.get(digest) ?? digest));
}
