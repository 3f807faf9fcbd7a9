import type { IncomingHttpHeaders, ServerResponse } from "node:http";
import type { Socket } from "node:net";
import type { ReplyPattern } from "../spec/contract.ts";

export interface Request {
  /** The path and the query. */
  url: string;
  params: Record<string, string | undefined>;
  headers: IncomingHttpHeaders;
  /** The body as it was sent. */
  text: string;
  socket: Socket;
}

/** A reply in its final form, so that a replay is the same byte for byte. */
export interface Reply {
  status: number;
  headers: Record<string, string>;
  body: string;
}

export function json(status: number, body: unknown, headers: Record<string, string> = {}): Reply {
  return { status, headers: { "content-type": "application/json", ...headers }, body: JSON.stringify(body) };
}

export function withHeaders(reply: Reply, headers: Record<string, string>): Reply {
  return { status: reply.status, headers: Object.assign({}, reply.headers, headers), body: reply.body };
}

export function statusOf({ status }: ReplyPattern): number {
  const [first] = [status].flat();
  return typeof first === "number" ? first : first === "2xx" ? 200 : 422;
}

/** The reply that a contract describes. */
export function render(pattern: ReplyPattern, more: object = {}): Reply {
  return json(statusOf(pattern), { message: pattern.text, ...pattern.body, ...more }, pattern.headers);
}

/** Thrown to end a request with an error reply, before anything is sent. */
export class Refusal extends Error {
  readonly reply: Reply;

  constructor(pattern: ReplyPattern) {
    super(pattern.text);
    this.reply = render(pattern);
  }
}

export function write({ status, headers, body }: Reply, response: ServerResponse): void {
  const lines = ["content-length", String(Buffer.byteLength(body))];
  for (const name in headers) lines.push(name, headers[name] as string);
  response.writeHead(status, lines).end(body);
}
