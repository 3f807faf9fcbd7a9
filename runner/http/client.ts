import { once } from "node:events";
import http, { type Agent, type ClientRequest, type IncomingMessage } from "node:http";
import https from "node:https";
import { resolve } from "node:path";
import { createSecureContext } from "node:tls";
import { Problem, reasonOf } from "../../base/problem.ts";
import { readText } from "../../base/read-text.ts";
import { describeSeconds } from "../../base/time.ts";
import type { Config } from "../config/schema.ts";
import { tolerances } from "../config/tolerances.ts";
import { isLoopback } from "../config/urls.ts";
import { readBody } from "./read-body.ts";

export interface Outgoing {
  method: string;
  url: string;
  headers: Record<string, string>;
  body?: string;
  /** Uses a connection of its own. */
  isFresh?: boolean;
  /** Called once all but the body's last byte is written. That byte follows when it resolves. */
  gate?(): Promise<void>;
  onWritten?(): void;
  /** For the whole exchange, to the reply's last byte. */
  timeoutMs: number;
  signal?: AbortSignal;
}

export interface Incoming {
  status: number;
  /** Names are in lower case. */
  headers: Record<string, string>;
  text: string;
}

export function retryAfterMs({ headers }: Incoming): number | undefined {
  const told = headers["retry-after"]?.trim() ?? "";
  const from = Date.parse(headers.date ?? "") || Date.now();
  const waitMs = /^\d+(\.\d+)?$/.test(told) ? Number(told) * 1000 : Date.parse(told) - from;
  return Number.isNaN(waitMs) ? undefined : Math.max(0, waitMs);
}

/** Each callback comes once there is a connection, and that much has been written to it. */
function write(request: ClientRequest, body: Buffer | undefined, { gate, onWritten }: Outgoing): void {
  if (!gate || !body) return void request.end(body, onWritten);
  const finish = (): void => void gate().then(() => request.end(body.subarray(-1), onWritten));
  // A proxy's agent builds the head anew as it connects. One written before that would be sent again with the last byte.
  request.once("socket", () => request.write(body.subarray(0, -1), finish));
}

const replyLimitFor = (requestBytes: number): number =>
  Math.max(tolerances.replyBytes, tolerances.echoes * Math.ceil(requestBytes / 1024) * 1024);

/** Header names as they are usually written, which is what hand-made servers and firewall rules look for. */
function spelt(headers: Record<string, string>): Record<string, string> {
  const capitalised = (name: string): string => name.replace(/(?<=^|-)[a-z]/g, (letter) => letter.toUpperCase());
  return Object.fromEntries(Object.entries(headers).map(([name, value]) => [capitalised(name), value]));
}

function tlsOptions({ passphrase, ...files }: NonNullable<Config["tls"]>, folder: string): object {
  const read = Object.entries(files).map(([name, file]) => [name, readText(resolve(folder, file), `tls.${name} file`)]);
  const options = { passphrase, ...Object.fromEntries(read) };
  try {
    createSecureContext(options);
  } catch (error) {
    throw new Problem(
      `The \`tls\` files cannot be used: ${reasonOf(error)}. They must be PEM, and the key the certificate's.`,
    );
  }
  return options;
}

/** HTTP as the runner needs it: bounded in time and size, with no retry, and no redirect followed. */
export class HttpClient {
  readonly #tls: object;
  readonly #agents = new Map<string, Promise<Agent>>();

  constructor(tls?: Config["tls"], folder: string = ".") {
    this.#tls = tls ? tlsOptions(tls, folder) : {};
  }

  /** A proxy's loopback is not ours, so loopback never goes through one. */
  async #newAgent(origin: string, keepAlive: boolean): Promise<Agent> {
    const options = { keepAlive, noDelay: true, timeout: tolerances.idleMs };
    const proxied = isLoopback(origin) ? undefined : (await import("./proxy.ts")).proxyAgent(origin, options);
    return proxied ?? (origin.startsWith("https:") ? new https.Agent(options) : new http.Agent(options));
  }

  #agent(origin: string, isFresh: boolean): Promise<Agent> {
    const name = `${origin} ${isFresh}`;
    const agent = this.#agents.get(name) ?? this.#newAgent(origin, !isFresh);
    this.#agents.set(name, agent);
    return agent;
  }

  async send(outgoing: Outgoing): Promise<Incoming> {
    const { method, body, isFresh = false, timeoutMs, signal } = outgoing;
    const url = new URL(outgoing.url);
    const agent = await this.#agent(url.origin, isFresh);
    signal?.throwIfAborted();
    const bytes = body === undefined ? undefined : Buffer.from(body);
    const length = bytes && { "content-length": String(bytes.length) };
    const headers = spelt({ "user-agent": "onceproof", ...outgoing.headers, ...length });
    const options = { ...this.#tls, agent, method, headers };
    const request = (url.protocol === "https:" ? https : http).request(url, options).on("error", () => {});

    let cause: unknown;
    const stop = (reason: unknown): void => {
      cause = reason;
      request.destroy();
    };
    const hangUp = (): void => stop(signal?.reason);
    const timer = setTimeout(
      () => stop(new Error(`no whole reply within ${describeSeconds(timeoutMs / 1000)}`)),
      timeoutMs,
    );
    signal?.addEventListener("abort", hangUp);
    try {
      write(request, bytes, outgoing);
      const [reply] = (await once(request, "response")) as [IncomingMessage];
      const received = Object.fromEntries(
        Object.entries(reply.headers).map(([name, value]) => [name, [value].flat().join(", ")]),
      );
      const text = await readBody(reply, received["content-encoding"], replyLimitFor(bytes?.length ?? 0));
      // A server may refuse a call before it has all of it. That connection can serve no other.
      if (!request.writableEnded) request.destroy();
      return { status: reply.statusCode as number, headers: received, text };
    } catch (error) {
      throw cause ?? error;
    } finally {
      clearTimeout(timer);
      signal?.removeEventListener("abort", hangUp);
    }
  }

  async #allAgents(): Promise<Agent[]> {
    const made = await Promise.allSettled(this.#agents.values());
    return made.flatMap((one) => (one.status === "fulfilled" ? [one.value] : []));
  }

  /** Closes the connections that no call is using, for a target that has room for only a few. */
  async closeIdle(): Promise<void> {
    for (const { freeSockets } of await this.#allAgents()) {
      for (const socket of Object.values(freeSockets).flat()) socket?.destroy();
    }
  }

  async close(): Promise<void> {
    for (const agent of await this.#allAgents()) agent.destroy();
  }
}
