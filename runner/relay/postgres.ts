import {
  FROM_CLIENT as CLIENT,
  type Message,
  messagesIn,
  FROM_SERVER as SERVER,
  stringsOf,
} from "./postgres-messages.ts";
import type { Protocol, Reply, Request } from "./protocol.ts";
import { isSetUpStatement, statementName } from "./statement.ts";
import type { Described } from "./switchboard.ts";

const [CANCEL, SSL, GSS] = [80877102, 80877103, 80877104];
/** Authentication messages that the client does not answer: "ok", and the end of SCRAM. */
const UNANSWERED = [0, 12];
/** Each of these is answered by exactly one of those, unless there is an error. */
const ASKS: string[] = [CLIENT.parse, CLIENT.bind, CLIENT.describe, CLIENT.execute, CLIENT.close];
const ANSWERS = ["1", "2", "3", "T", "n", "C", "I", "s"];
const ENDS: string[] = [CLIENT.query, CLIENT.sync, CLIENT.flush, CLIENT.call, CLIENT.password, CLIENT.terminate];
const COPY_ENDS: string[] = [CLIENT.copyDone, CLIENT.copyFail];

const LOG_IN: Described = { name: "log in", isSetUp: true, text: "", writes: [] };

/** A round trip runs up to ReadyForQuery, or for a Flush up to the last answer that it asks for. */
export class Postgres implements Protocol {
  isStream = false;
  readonly #statements = new Map<string, string>();
  readonly #portals = new Map<string, string>();
  #hasStarted = false;
  #isInTransaction = false;
  /** A statement has run, and the Sync that would commit it has not come. */
  #isUnsynced = false;
  /** After an error, the server ignores all up to the next Sync. */
  #isSkipping = false;
  #isCopying = false;
  #wasSimple = false;
  /** How many answers a Flush waits for. */
  #flushed: number | undefined;
  /** How far the bytes of an unfinished reply have been read. */
  #read = 0;
  /** The same for an unfinished request. */
  #requestOffset = 0;

  request(bytes: Buffer): Request | undefined {
    if (!this.#hasStarted) return this.#startUp(bytes);
    const messages = this.#wholeRequest(bytes);
    const last = messages?.at(-1);
    if (!messages || !last) return undefined;
    const length = last.end;
    if (last.type === CLIENT.password) return { length, trip: LOG_IN, reply: "awaited" };
    const isLateCopy = COPY_ENDS.includes(last.type) && !this.#isCopying;
    if (last.type === CLIENT.terminate || isLateCopy) return { length, reply: "none" };

    const flushed = last.type === CLIENT.flush ? messages.filter(({ type }) => ASKS.includes(type)).length : undefined;
    const trip = this.#describe(messages, bytes.toString("utf8", 0, length));
    if (flushed !== undefined && (flushed === 0 || this.#isSkipping)) return { length, reply: "none" };
    this.#flushed = flushed;
    this.#wasSimple = last.type === CLIENT.query;
    this.#isUnsynced ||= messages.some(({ type }) => type === CLIENT.execute);
    return { length, trip, reply: "awaited" };
  }

  reply(bytes: Buffer): Reply | undefined {
    for (const message of messagesIn(bytes, this.#read)) {
      this.#read = message.end;
      if (!this.#endsReply(message)) continue;
      [this.#read, this.#flushed] = [0, undefined];
      return { length: message.end, isInTransaction: this.#isInTransaction || this.#isUnsynced };
    }
    return undefined;
  }

  unasked(bytes: Buffer): number {
    const messages = [...messagesIn(bytes)];
    for (const message of messages) this.#endsReply(message);
    return messages.at(-1)?.end ?? 0;
  }

  #startUp(bytes: Buffer): Request | undefined {
    if (bytes.length < 8 || bytes.length < bytes.readUInt32BE()) return undefined;
    const [length, code] = [bytes.readUInt32BE(), bytes.readUInt32BE(4)];
    if (length < 8) throw new Error("Not a Postgres start-up");
    if (code === SSL || code === GSS) return { length, reply: "none", ownAnswer: Buffer.from("N") };
    if (code === CANCEL) return { length, reply: "none" };
    this.#hasStarted = true;
    return { length, trip: LOG_IN, reply: "awaited" };
  }

  #wholeRequest(bytes: Buffer): Message[] | undefined {
    for (const message of messagesIn(bytes, this.#requestOffset)) {
      this.#requestOffset = message.end;
      if (message.type === CLIENT.flush && bytes[message.end] === CLIENT.sync.charCodeAt(0)) continue;
      if (!ENDS.includes(message.type) && !(this.#wasSimple && COPY_ENDS.includes(message.type))) continue;
      this.#requestOffset = 0;
      return [...messagesIn(bytes.subarray(0, message.end))];
    }
    return undefined;
  }

  #describe(messages: Message[], text: string): Described {
    const run = messages.flatMap((message) => this.#statementRunBy(message) ?? []);
    const names = [...new Set(run.map(statementName))];
    if (names.length > 0) {
      const name = names.join("; ") || "empty statement";
      return { name, isSetUp: names.every(isSetUpStatement), text: [...run, text].join("\n"), writes: [] };
    }
    const has = (...types: string[]): boolean => messages.some(({ type }) => types.includes(type));
    const unnamed = (name: string, isSetUp: boolean): Described => ({ name, isSetUp, text, writes: [] });
    if (has(...COPY_ENDS)) return unnamed("copy data", false);
    if (has(CLIENT.call)) return unnamed("function call", false);
    if (has(CLIENT.sync) && this.#isUnsynced) return unnamed("sync", false);
    return unnamed("prepare", true);
  }

  /** Notes what a message prepares, and returns the statement that it runs. */
  #statementRunBy(message: Message): string | undefined {
    if (message.type === CLIENT.query) return stringsOf(message)[0];
    if (message.type === CLIENT.execute) return this.#portals.get(stringsOf(message)[0]) ?? "fetch";
    if (message.type === CLIENT.parse) this.#statements.set(...stringsOf(message));
    if (message.type === CLIENT.bind) {
      const [portal, statement] = stringsOf(message);
      this.#portals.set(portal, this.#statements.get(statement) ?? "execute");
    }
    return undefined;
  }

  #endsReply({ type, body }: Message): boolean {
    switch (type) {
      case SERVER.ready:
        this.#isInTransaction = body.toString() !== "I";
        this.#isUnsynced = this.#isSkipping = this.#isCopying = false;
        return true;
      case SERVER.authentication:
        return !UNANSWERED.includes(body.readUInt32BE());
      case SERVER.copyIn:
        this.#isCopying = true;
        return true;
      case SERVER.copyBoth:
        this.isStream = true;
        return true;
      case SERVER.error:
        this.#isSkipping = true;
        return this.#flushed !== undefined;
      default:
        return this.#flushed !== undefined && ANSWERS.includes(type) && --this.#flushed === 0;
    }
  }
}
