import { randomUUID } from "node:crypto";
import type { Protocol, Reply, Request } from "./protocol.ts";
import { formatKeyId, getWrittenKeys, isScriptCommand } from "./redis-commands.ts";
import type { RunKeys } from "./redis-keys.ts";
import type { MonitorSession } from "./redis-session.ts";
import { firstCommand, ValueScanner } from "./resp.ts";
import type { Described } from "./switchboard.ts";

const SETS_UP = /^(HELLO|AUTH|PING|INFO|CLIENT|SELECT|COMMAND|CONFIG|SCRIPT|READONLY|RESET|QUIT)$/;
const HAS_PASSWORD = /^(HELLO|AUTH)$/;
/** After these, replies no longer answer requests one for one. */
const STREAMS = /^([PS]?(UN)?SUBSCRIBE|MONITOR|P?SYNC|CLIENT REPLY) /i;
const PUSH = ">".charCodeAt(0);
const ERROR = "-".charCodeAt(0);
/** The response to an EXEC that ran nothing: an error, or the null of RESP2 or RESP3. */
const ABORTED_EXEC = /^(-|\*-|_)/;

interface Transaction {
  commands: Described[];
  /** The database before MULTI. A queued SELECT takes effect only if the transaction is executed. */
  initialDatabase: number;
  scriptDatabase?: number;
}

/** Each command is a round trip. Those after MULTI only queue, so they count as set-up, and EXEC stands for them all. */
export class Redis implements Protocol {
  isStream = false;
  readonly #keys: RunKeys;
  readonly #connectionId = randomUUID();
  readonly #requestScanner = new ValueScanner();
  readonly #responseScanner = new ValueScanner();
  #database = 0;
  #transaction: Transaction | undefined;
  #pendingCommand: { name: string; firstArgument?: string } | undefined;
  /** The session to which this connection has identified itself, and the one whose PING awaits its response. */
  #identifiedSession: MonitorSession | undefined;
  #identifyingSession: MonitorSession | undefined;

  constructor(keys: RunKeys) {
    this.#keys = keys;
  }

  request(bytes: Buffer): Request | undefined {
    const command = firstCommand(bytes, this.#requestScanner);
    if (!command) return undefined;
    const { length } = command;
    const [first, ...words] = command.words;
    this.isStream = STREAMS.test(`${first} ${words[0]} `);
    if (first === undefined || this.isStream) return { length, reply: "none" };

    const name = /^[\w.]{1,40}$/.test(first) ? first.toUpperCase() : "unknown command";
    this.#pendingCommand = { name, firstArgument: words[0] };
    const writes = getWrittenKeys(name, words).map((key) => formatKeyId(this.#database, key));
    const text = HAS_PASSWORD.test(name) ? name : bytes.toString("utf8", 0, length);
    const described = { name, isSetUp: SETS_UP.test(name), text, writes };
    if (this.#transaction) return { length, reply: "awaited", ...this.#queueCommand(this.#transaction, described) };
    if (described.isSetUp) return { length, trip: described, reply: "awaited" };

    const scriptDatabase = isScriptCommand(name) ? this.#database : undefined;
    const prepare = async (): Promise<Buffer | undefined> =>
      this.#createIdentification(await this.#keys.prepareCommand(writes, scriptDatabase));
    return { length, trip: { ...described, isSetUp: name === "MULTI" }, reply: "awaited", prepare };
  }

  reply(bytes: Buffer): Reply | undefined {
    const length = this.#responseScanner.findEnd(bytes);
    if (length === undefined) return undefined;
    if (bytes[0] === PUSH) return { length, isInTransaction: false, kind: "push" };
    if (this.#identifyingSession) {
      if (bytes[0] !== ERROR) this.#identifiedSession = this.#identifyingSession;
      this.#identifyingSession = undefined;
      return { length, isInTransaction: false, kind: "prelude" };
    }
    this.#applyResponse(bytes);
    return { length, isInTransaction: this.#transaction !== undefined };
  }

  unasked(bytes: Buffer): number {
    let length = 0;
    for (
      let end = this.#responseScanner.findEnd(bytes);
      end;
      end = this.#responseScanner.findEnd(bytes.subarray(length))
    )
      length += end;
    return length;
  }

  close(): void {
    const session = this.#identifyingSession ?? this.#identifiedSession;
    const forgetConnection = (): void => session?.monitor.forgetConnection(this.#connectionId);
    // The connection's last commands must be attributed first.
    session?.synchronize().then(forgetConnection, forgetConnection);
  }

  /** Returns the PING that tells `session` this connection's address, unless it has had one. */
  #createIdentification(session: MonitorSession | undefined): Buffer | undefined {
    if (!session || session === this.#identifiedSession) return undefined;
    this.#identifyingSession = session;
    const token = session.monitor.createToken(this.#connectionId);
    return Buffer.from(`*2\r\n$4\r\nPING\r\n$${token.length}\r\n${token}\r\n`);
  }

  #queueCommand(transaction: Transaction, command: Described): Pick<Request, "trip" | "prepare"> {
    const { commands } = transaction;
    commands.push(command);
    if (isScriptCommand(command.name)) transaction.scriptDatabase = this.#database;
    if (command.name !== "EXEC") return { trip: { ...command, isSetUp: true, writes: [] } };
    const trip = {
      name: [...new Set(["MULTI", ...commands.map(({ name }) => name)])].join(" "),
      isSetUp: false,
      text: commands.map(({ text }) => text).join(""),
      writes: [...new Set(commands.flatMap(({ writes }) => writes))],
    };
    return {
      trip,
      prepare: async () => void (await this.#keys.prepareCommand(trip.writes, transaction.scriptDatabase)),
    };
  }

  /** Follows the selected database and the transaction, given the response to the pending command. */
  #applyResponse(bytes: Buffer): void {
    const { name, firstArgument } = this.#pendingCommand ?? {};
    const isError = bytes[0] === ERROR;
    if (this.#transaction && (name === "EXEC" || name === "DISCARD")) {
      const isExecuted = name === "EXEC" && !ABORTED_EXEC.test(bytes.toString("latin1", 0, 2));
      if (!isExecuted) this.#database = this.#transaction.initialDatabase;
      this.#transaction = undefined;
    }
    if (isError) return;
    if (name === "MULTI") this.#transaction = { commands: [], initialDatabase: this.#database };
    if (name === "SELECT") this.#database = Number(firstArgument);
    if (name === "RESET") {
      this.#database = 0;
      this.#transaction = undefined;
    }
  }
}
