import { randomUUID } from "node:crypto";
import { closeSync, existsSync, fstatSync, fsyncSync, openSync, readSync, writeSync } from "node:fs";
import { join } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import { makeFolder } from "../base/files.ts";
import { Problem, reasonOf } from "../base/problem.ts";
import { Books, type Entry } from "./books.ts";
import type { Moment } from "./clock.ts";
import { type Event, FORMAT, recordOf } from "./records.ts";

function withFile<T>(path: string, flags: string, act: (descriptor: number) => T): T {
  const descriptor = openSync(path, flags, 0o600);
  try {
    return act(descriptor);
  } finally {
    closeSync(descriptor);
  }
}

function parsed(text: string): { format?: unknown } | undefined {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/**
 * A file that is only ever added to, one JSON line per event. It needs no lock, and so leaves none behind after kill -9.
 * The books change only by reading it, so a process sees its own lines in their place among those of others.
 */
export class Journal {
  readonly books = new Books();
  /** The numbers of lines that could not be read. */
  readonly damaged = new Set<number>();
  readonly #folder: string;
  readonly #file: string;
  /** This process's attempts that are being written, and whether each counted. */
  readonly #tickets = new Map<string, boolean>();
  #batch: { lines: string[]; written: Promise<void> } | undefined;
  #offset = 0;
  #line = 1;

  constructor(folder: string) {
    this.#folder = folder;
    this.#file = join(folder, "journal.jsonl");
    if (existsSync(this.#file)) this.#readOn();
  }

  /** Resolves once the event is on disk and in the books. Events that are saved together share one write. */
  save(event: Event): Promise<void> {
    this.#batch ??= { lines: [], written: nextTurn().then(() => this.#flush()) };
    this.#batch.lines.push(JSON.stringify({ format: FORMAT, ...event }));
    return this.#batch.written;
  }

  /** Writes down an attempt, and says whether it may be made. Another process's line may have come first. */
  async begin({ payout, firstAttempt: first, attemptCount }: Entry, at: Moment, key: string): Promise<boolean> {
    const ticket = randomUUID();
    this.#tickets.set(ticket, false);
    await this.save({ event: "attempt", payout, at, first, ticket, key, attemptCount });
    const isAllowed = this.#tickets.get(ticket) === true;
    this.#tickets.delete(ticket);
    return isAllowed;
  }

  #unread(): Buffer {
    try {
      return withFile(this.#file, "r", (descriptor) => {
        const bytes = Buffer.allocUnsafe(fstatSync(descriptor).size - this.#offset);
        return bytes.subarray(0, readSync(descriptor, bytes, 0, bytes.length, this.#offset));
      });
    } catch (error) {
      throw new Problem(`Cannot read the journal ${this.#file}: ${reasonOf(error)}.`);
    }
  }

  #readOn(): void {
    const bytes = this.#unread();
    let start = 0;
    for (let end = bytes.indexOf("\n"); end >= 0; end = bytes.indexOf("\n", start)) {
      this.#take(bytes.toString("utf8", start, end));
      start = end + 1;
      this.#line++;
    }
    // A last line that is not whole may still be being written, so it is read again next time.
    this.#offset += this.#take(bytes.toString("utf8", start)) ? bytes.length : start;
  }

  #take(text: string): boolean {
    if (text.trim() === "") return false;
    const line = parsed(text.trim());
    if (Number(line?.format) > FORMAT) {
      throw new Problem(`${this.#file}:${this.#line} is from a newer onceproof. Upgrade to read it.`);
    }
    const record = recordOf(line);
    if (!record) {
      this.damaged.add(this.#line);
      return false;
    }
    const isCounted = this.books.add(record, Number(line?.format));
    if (record.event === "attempt" && this.#tickets.has(record.ticket)) this.#tickets.set(record.ticket, isCounted);
    return true;
  }

  #flush(): void {
    // The first line end parts this write from a torn one before it.
    const bytes = Buffer.from(`\n${this.#batch?.lines.join("\n")}\n`);
    this.#batch = undefined;
    try {
      const isNew = !existsSync(this.#file);
      if (isNew) makeFolder(this.#folder);
      withFile(this.#file, "a", (descriptor) => {
        // One write to a file that is open for appending is not interleaved with another process's.
        if (writeSync(descriptor, bytes) < bytes.length) throw new Error("the disk is full");
        fsyncSync(descriptor);
      });
      if (isNew && process.platform !== "win32") withFile(this.#folder, "r", fsyncSync);
    } catch (error) {
      throw new Problem(`Cannot write the journal ${this.#file}: ${reasonOf(error)}. No more is sent until it can be.`);
    }
    this.#readOn();
  }
}
