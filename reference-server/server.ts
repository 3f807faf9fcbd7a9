import { createServer as createHttpServer, type IncomingMessage, type Server, type ServerResponse } from "node:http";
import { setImmediate as nextTurn } from "node:timers/promises";
import { MAX_BODY_BYTES, parseBody } from "./body.ts";
import { refuse } from "./handle.ts";
import { json, Refusal, type Reply, type Request, write } from "./http.ts";
import { cleanParts, type Parts, type Replacement, type Settings } from "./parts.ts";
import { type Route, router } from "./routes.ts";
import type { Store } from "./store.ts";

export const CLOCK_PATH = "/test/clock";

/** For a call on a connection that was open before the server began to stop. */
const STOPPING = json(
  503,
  { message: "The server is stopping. This call sent nothing. Retry with the same key." },
  { "retry-after": "1", connection: "close" },
);

const NOT_FOUND = json(404, { message: "There is no such route." });
const TOO_LARGE = json(413, { message: `The body is over ${MAX_BODY_BYTES} bytes.` });
const FAILED = json(500, { message: "The server failed." });

/** Connections stay open for longer than the minute after which clients and load balancers drop idle ones. */
const TIMEOUTS = { requestTimeout: 30_000, headersTimeout: 30_000, keepAliveTimeout: 72_000 };

export interface ServerOptions extends Settings {
  /** Adds the clock endpoint. */
  controls?: boolean;
  replace?: Replacement;
}

async function advanceClock(store: Store, { text }: Request): Promise<Reply> {
  const { advanceSeconds } = parseBody(text);
  if (typeof advanceSeconds !== "number" || advanceSeconds < 0 || advanceSeconds > 1e9) {
    throw new Refusal({ status: 400, text: "advanceSeconds is a number from 0 to 1000000000." });
  }
  const aheadMs = await store.advance(advanceSeconds * 1000);
  return json(200, { advanceSeconds, now: new Date(Date.now() + aheadMs).toISOString() });
}

/**
 * Requests that are read in one turn of the event loop go on together, step by step. Each step's code is then still in
 * the processor's cache for the next request, which it is not after a system call.
 */
function turnSharer(): () => Promise<void> {
  let turn: Promise<void> | undefined;
  return () => {
    turn ??= nextTurn().then(() => {
      turn = undefined;
    });
    return turn;
  };
}

function routesOf(parts: Parts, { spec, controls }: ServerOptions): Route[] {
  const { method, path = "/", otherPath = path } = spec.operation;
  const { basePath, api } = parts;
  const routes = [path, otherPath].map(
    (one): Route => ({ method, path: basePath + one, answer: (request) => parts.handle(parts, request) }),
  );
  const { read } = api;
  if (read) {
    routes.push({ method: "GET", path: basePath + read.path, answer: (request) => parts.read(parts, request, read) });
  }
  if (controls) {
    routes.push({ method: "POST", path: CLOCK_PATH, answer: (one) => advanceClock(parts.store, one).catch(refuse) });
  }
  return routes;
}

/** Calls `use` with a request's whole body, or with nothing if that is too large. A caller that hangs up gets no call. */
function withBody(incoming: IncomingMessage, use: (text?: string) => void): void {
  const chunks: Buffer[] = [];
  let size = 0;
  incoming
    .on("data", (chunk: Buffer) => {
      size += chunk.length;
      if (size <= MAX_BODY_BYTES) chunks.push(chunk);
    })
    .on("end", () => use(size <= MAX_BODY_BYTES ? Buffer.concat(chunks).toString() : undefined));
}

export function createServer(options: ServerOptions): Server {
  const clean = cleanParts(options);
  const parts = { ...clean, ...options.replace?.(clean, options) };
  const [{ drain }, find, together] = [options, router(routesOf(parts, options)), turnSharer()];

  const serve = async (incoming: IncomingMessage, response: ServerResponse, text?: string): Promise<void> => {
    const { method = "", url = "", headers, socket } = incoming;
    const route = find(method, url);
    if (drain?.hasBegun) return write(STOPPING, response);
    if (!route || text === undefined) return write(route ? TOO_LARGE : NOT_FOUND, response);
    drain?.work.begin();
    try {
      await together();
      parts.write(await route.answer({ url, params: route.params, headers, text, socket }), response);
    } catch {
      if (response.headersSent) response.destroy();
      else write(FAILED, response);
    } finally {
      drain?.work.end();
    }
  };
  return createHttpServer(TIMEOUTS, (incoming, response) =>
    withBody(incoming, (text) => serve(incoming, response, text)),
  ).once("listening", () => parts.api.start?.(parts));
}
