import { once } from "node:events";
import { Agent, createServer, type IncomingMessage, request, type Server, type ServerResponse } from "node:http";
import { connect, type Socket } from "node:net";
import { pipeline, type Readable } from "node:stream";
import type { Dependency } from "../config/dependencies.ts";
import { tolerances } from "../config/tolerances.ts";
import { Inbox } from "./inbox.ts";
import type { MessageDirection, OversizeListener } from "./size-limit.ts";
import type { Line } from "./switchboard.ts";

/** A step of a path that is no plain word or version may be an id or a token. */
const isWord = (step: string): boolean =>
  /^(v\d+(\.\d+)?|[a-z]{0,15}([_.:-][a-z]{1,15}){0,4}|([A-Z]?[a-z]{2,12}){1,4})$/.test(step) && !/[a-z]{16}/.test(step);

function nameOf({ method, url = "" }: IncomingMessage): string {
  const steps = url.replace(/\?.*/, "").split("/");
  const path = steps.map((step) => (step.length <= tolerances.stepNameCharacters && isWord(step) ? step : "*"));
  return `${method} ${path.join("/")}`.slice(0, tolerances.stepNameCharacters);
}

async function readBody(stream: Readable, direction: MessageDirection, onOversize: OversizeListener): Promise<Buffer> {
  const inbox = new Inbox();
  for await (const chunk of stream) {
    inbox.add(chunk);
    if (inbox.bytes.length <= tolerances.relayedBytes) continue;
    onOversize(direction);
    throw new Error(`The ${direction} body exceeds ${tolerances.relayedBytes} bytes`);
  }
  return inbox.bytes;
}

/** Relays HTTP/1. Each of the target's connections has one of its own to the dependency, and one request at a time. */
export function httpRelay(
  { url, host, port }: Dependency,
  admit: (socket: Socket) => Line | undefined,
  onOversize: OversizeListener,
): Server {
  const connections = new WeakMap<Socket, { line: Line; agent: Agent; last: Promise<unknown> }>();
  const headersOf = ({ rawHeaders }: IncomingMessage): string[] =>
    rawHeaders.map((one, at) => (at % 2 === 1 && /^host$/i.test(rawHeaders[at - 1] ?? "") ? new URL(url).host : one));

  async function pass(incoming: IncomingMessage, response: ServerResponse, line: Line, agent: Agent): Promise<unknown> {
    const { socket, method, url: path } = incoming;
    const body = await readBody(incoming, "request", onOversize);
    const text = [path, ...incoming.rawHeaders, body].join("\n");
    const trip = line.open({ name: nameOf(incoming), isSetUp: false, text, writes: [] });
    if ((await line.onRequest(trip)) === "cut" || !socket.writable) return socket.destroy();

    const outgoing = request({ host, port, method, path, agent, headers: headersOf(incoming) });
    outgoing.on("error", () => socket.destroy()).end(body);
    const [reply] = (await once(outgoing, "response")) as [IncomingMessage];
    const isEndless = reply.headers["content-type"]?.startsWith("text/event-stream");
    const content = isEndless ? undefined : await readBody(reply, "response", onOversize);
    const start = [reply.statusCode, ...reply.rawHeaders, content?.subarray(0, tolerances.searchedReplyBytes)];
    if ((await line.onReply(trip, { text: start.join("\n"), isInTransaction: false })) === "cut")
      return socket.destroy();
    response.writeHead(reply.statusCode ?? 502, reply.statusMessage, reply.rawHeaders);
    return content ? response.end(content) : pipeline(reply, response, () => {});
  }

  const options = { keepAliveTimeout: 0, requestTimeout: 0, maxHeaderSize: tolerances.relayedHeadBytes };
  return createServer(options, (incoming, response) => {
    const { socket } = incoming;
    const connection = connections.get(socket);
    if (!connection) return void socket.destroy();
    const { line, agent, last } = connection;
    connection.last = last.then(() => pass(incoming, response, line, agent)).catch(() => socket.destroy());
  })
    .on("connection", (socket: Socket) => {
      const line = admit(socket);
      if (!line) return;
      // With a timeout, the agent drops an idle connection before the dependency would.
      const agent = new Agent({ keepAlive: true, timeout: tolerances.idleMs });
      connections.set(socket, { line, agent, last: Promise.resolve() });
      socket.on("close", () => agent.destroy());
    })
    .on("upgrade", (incoming: IncomingMessage, socket: Socket, rest: Buffer) => {
      const fields = headersOf(incoming).map((one, at) => (at % 2 === 0 ? `${one}: ` : `${one}\r\n`));
      const dependency = connect({ host, port });
      dependency.write(`${incoming.method} ${incoming.url} HTTP/1.1\r\n${fields.join("")}\r\n`, "latin1");
      dependency.write(rest);
      pipeline(socket, dependency, socket, () => dependency.destroy());
    });
}
