import { randomUUID } from "node:crypto";
import { tolerances } from "../config/tolerances.ts";
import { isScriptCommand } from "./redis-commands.ts";
import type { RedisConnection } from "./redis-connection.ts";

export interface ExecutedCommand {
  database: number;
  /** In upper case. */
  command: string;
  /** With one character for each byte. */
  args: string[];
  /** It came from a connection of this relay, or from a script that such a connection ran. */
  isRelayed: boolean;
}

export interface MonitorListener {
  onCommand(command: ExecutedCommand): void;
  /** Commands may have been missed, and no more are reported. */
  onLoss(): void;
}

const LINE_PREFIX = /^[\d.]+ \[(\d+) (.*?)\] (?=")/;
const ESCAPED_CHARACTERS: Record<string, string> = { n: "\n", r: "\r", t: "\t", a: "\x07", b: "\b" };

/** Longer arguments are left escaped, which saves decoding large values. A key of that length is never owned. */
const MAX_DECODED_LENGTH = 4 * tolerances.redisKeyBytes;

function decodeArgument(escaped: string): string {
  if (escaped.length > MAX_DECODED_LENGTH) return escaped;
  return escaped.replace(/\\(?:x([\da-f]{2})|(.))/g, (_, hex: string | undefined, character: string) =>
    hex ? String.fromCharCode(Number.parseInt(hex, 16)) : (ESCAPED_CHARACTERS[character] ?? character),
  );
}

/** Parses a line such as `1700000000.000001 [0 127.0.0.1:50000] "SET" "a\xff" "1"`. */
function parseMonitorLine(line: string): { database: number; address: string; words: string[] } {
  const [prefix, database, address] = LINE_PREFIX.exec(line) ?? [];
  if (prefix === undefined || address === undefined) throw new Error("MONITOR sent a line in an unknown format");
  const words: string[] = [];
  // A regular expression for a quoted string overflows the stack on a value of many megabytes.
  for (let start = prefix.length + 1, index = start; index < line.length; index++) {
    if (line[index] === "\\") index++;
    else if (line[index] === '"') {
      words.push(decodeArgument(line.slice(start, index)));
      index += 2;
      start = index + 1;
    }
  }
  return { database: Number(database), address, words };
}

/**
 * Reads the MONITOR stream, and attributes each command to this relay or to another client. A connection identifies
 * itself with `PING token`, since NAT (as in `docker run -p`) changes the address that Redis reports for it.
 */
export class RedisMonitor {
  readonly #connection: RedisConnection;
  readonly #listener: MonitorListener;
  readonly #tokenPrefix = `onceproof:${randomUUID()}:`;
  /** The ids of this relay's connections, by the address that Redis reports. */
  readonly #connectionIds = new Map<string, string>();
  readonly #barriers = new Map<string, { resolve(): void; reject(error: unknown): void }>();
  #barrierCount = 0;
  #isRelayedScriptRunning = false;
  #lossError: unknown;

  constructor(connection: RedisConnection, listener: MonitorListener) {
    this.#connection = connection;
    this.#listener = listener;
  }

  async start(): Promise<void> {
    this.#connection.onError((error) => this.stop(error));
    await this.#connection.monitor((line) => {
      try {
        if (this.#lossError === undefined) this.#handleLine(line);
      } catch (error) {
        this.stop(error);
      }
    });
  }

  stop(error: unknown): void {
    if (this.#lossError !== undefined) return;
    this.#lossError = error;
    this.#connection.close();
    this.#listener.onLoss();
    for (const { reject } of this.#barriers.values()) reject(error);
  }

  /** Returns the argument of the PING by which the connection `connectionId` identifies itself. */
  createToken(connectionId: string): string {
    return `${this.#tokenPrefix}${connectionId}:${++this.#barrierCount}`;
  }

  /** Stops attributing commands to a closed connection, whose address another client may get next. */
  forgetConnection(connectionId: string): void {
    for (const [address, id] of this.#connectionIds) if (id === connectionId) this.#connectionIds.delete(address);
  }

  /**
   * Sends a PING on `connection`, and resolves once every command that Redis executed before it has been reported.
   * `onReached` runs at exactly that position in the stream.
   */
  async synchronize(connection: RedisConnection, onReached?: () => void): Promise<void> {
    if (this.#lossError !== undefined) throw this.#lossError;
    const token = this.createToken(connection.id);
    const reached = new Promise<void>((resolve, reject) => {
      const resolveBarrier = (): void => {
        onReached?.();
        resolve();
      };
      this.#barriers.set(token, { resolve: resolveBarrier, reject });
    });
    const timeoutError = (): Error => new Error(`MONITOR did not report a PING within ${tolerances.commandMs} ms`);
    const timer = setTimeout(() => this.stop(timeoutError()), tolerances.commandMs);
    try {
      await Promise.all([connection.send("PING", token), reached]);
    } finally {
      clearTimeout(timer);
      this.#barriers.delete(token);
    }
  }

  #handleLine(line: string): void {
    const { database, address, words } = parseMonitorLine(line);
    const command = (words[0] ?? "").toUpperCase();
    const args = words.slice(1);
    if (command === "PING" && args[0]?.startsWith(this.#tokenPrefix)) this.#handleToken(args[0], address);

    // A script runs atomically, so its commands directly follow the command that started it.
    const isFromScript = address === "lua";
    const isRelayed = isFromScript ? this.#isRelayedScriptRunning : this.#connectionIds.has(address);
    if (!isFromScript) this.#isRelayedScriptRunning = isRelayed && isScriptCommand(command);
    this.#listener.onCommand({ database, command, args, isRelayed });
  }

  #handleToken(token: string, address: string): void {
    if (address.startsWith("unix:")) throw new Error("its clients share one Unix socket address, behind a proxy");
    this.#connectionIds.set(address, token.slice(this.#tokenPrefix.length, token.lastIndexOf(":")));
    this.#barriers.get(token)?.resolve();
  }
}
