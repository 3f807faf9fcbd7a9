// Finds where RESP2 and RESP3 values end, which the clients' own decoders do not tell.

const BLOBS = "$=!";
const LINES = "+-:_#,(";
const LINE_FEED = 0x0a;
/** How many values follow an aggregate's head, by its count. An attribute is followed by the value that it describes. */
const AGGREGATES: Record<string, (count: number) => number> = {
  "*": (count) => count,
  "~": (count) => count,
  ">": (count) => count,
  "%": (count) => 2 * count,
  "|": (count) => 2 * count + 1,
};

/** Scans a value that arrives in chunks. It resumes where the previous call stopped, so the total time is linear. */
export class ValueScanner {
  #offset = 0;
  #remainingCount = 1;

  /** Returns the length of the value that `bytes` starts with, if it is complete. Its strings are added to `blobs`. */
  findEnd(bytes: Buffer, blobs?: Buffer[]): number | undefined {
    for (; this.#remainingCount > 0; this.#remainingCount--) {
      const lineEnd = bytes.indexOf(LINE_FEED, this.#offset);
      if (lineEnd < 0) return undefined;
      const type = String.fromCharCode(bytes[this.#offset] ?? 0);
      const size = LINES.includes(type) ? -1 : Number(bytes.toString("latin1", this.#offset + 1, lineEnd - 1));
      if (!Number.isInteger(size)) throw new Error("Not a Redis value");
      this.#offset = lineEnd + 1;
      if (size < 0) continue;
      if (BLOBS.includes(type)) {
        blobs?.push(bytes.subarray(this.#offset, this.#offset + size));
        this.#offset += size + 2;
      } else this.#remainingCount += AGGREGATES[type]?.(size) ?? 0;
    }
    const length = this.#offset;
    if (length > bytes.length) return undefined;
    this.#offset = 0;
    this.#remainingCount = 1;
    return length;
  }
}

/** Where the value at `from` ends, if it is whole. Its strings are added to `blobs`. */
export function endOfValue(bytes: Buffer, from: number, blobs?: Buffer[]): number | undefined {
  const length = new ValueScanner().findEnd(bytes.subarray(from), blobs);
  return length === undefined ? undefined : from + length;
}

/** The first command, as an array or an inline line. Its words have one character for each byte. */
export function firstCommand(bytes: Buffer, scanner: ValueScanner): { length: number; words: string[] } | undefined {
  if (bytes.toString("latin1", 0, 1) !== "*") {
    const length = bytes.indexOf("\n") + 1;
    return length > 0 ? { length, words: bytes.toString("latin1", 0, length).match(/\S+/g) ?? [] } : undefined;
  }
  const length = scanner.findEnd(bytes);
  if (length === undefined) return undefined;
  const blobs: Buffer[] = [];
  endOfValue(bytes, 0, blobs);
  return { length, words: blobs.map((blob) => blob.toString("latin1")) };
}
