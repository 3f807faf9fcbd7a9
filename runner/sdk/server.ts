import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import { createServer as createTlsServer } from "node:https";
import type { AddressInfo, Socket } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { tolerances } from "../config/tolerances.ts";
import type { Attempt, CallLog, Reply } from "./calls.ts";
import { findExpiredHold, type HoldLimits } from "./holds.ts";
import { errorOf, replyToOther } from "./replies.ts";
import { readRequest } from "./request.ts";

export interface Serving {
  success: Reply;
  holdLimits: HoldLimits;
  tls?: { key: string; cert: string };
}

export interface SdkServer {
  url: string;
  closeConnections(): void;
  stop(): void;
}

const { readMs, shortTimeoutMs, silenceMs, slowReplyMs } = tolerances.sdk;

function startReply(response: ServerResponse, { status, headers, body }: Reply): ServerResponse {
  return response.writeHead(status, { ...headers, "content-length": Buffer.byteLength(body) });
}

/** After one hold of a script has expired the scenario cannot pass, so later holds are short. */
function getHoldLimitMs({ fault }: Attempt, log: CallLog, limits: HoldLimits): number {
  if (findExpiredHold(log.calls)) return shortTimeoutMs + silenceMs;
  return fault?.kind === "silence" && fault.isMidReply ? limits.midReplyMs : limits.beforeReplyMs;
}

/** `tcp` is the connection beneath any TLS, since only that can be reset. */
async function answer(
  attempt: Attempt,
  success: Reply,
  response: ServerResponse,
  tcp: Socket,
  holdLimitMs: number,
): Promise<void> {
  const { fault } = attempt;
  if (!fault || fault.kind === "status") {
    attempt.reply = fault ? errorOf(fault.status, fault.retryAfter) : success;
    attempt.until = performance.now();
    return void startReply(response, attempt.reply).end(attempt.reply.body);
  }
  const closed = new Promise<true>((resolve) => response.once("close", () => resolve(true)));
  if (fault.isMidReply) {
    const body = success.body || " ";
    startReply(response, { ...success, body }).write(Buffer.from(body).subarray(0, Buffer.byteLength(body) / 2));
    await sleep(readMs);
  }
  if (fault.kind === "silence") {
    const hasHungUp = await Promise.race([closed, sleep(holdLimitMs, false, { ref: false })]);
    attempt.hasTimedOut ??= hasHungUp;
  }
  attempt.until = performance.now();
  if (fault.kind === "close") response.socket?.end();
  else if (!tcp.destroyed) tcp.resetAndDestroy();
}

/** Stands where the SDK's API would, on loopback, and takes any path. */
export async function serve(log: CallLog, { success, tls, holdLimits }: Serving): Promise<SdkServer> {
  const connections = new Map<number | undefined, Socket>();
  const used = new WeakSet<Socket>();
  let url = "";

  async function handle(message: IncomingMessage, response: ServerResponse): Promise<void> {
    const tcp = connections.get(message.socket.remotePort);
    const request = await readRequest(message);
    if (!request || !tcp) return void response.destroy();
    const { attempt, call } = log.add(request, url, used.has(tcp));
    used.add(tcp);
    if (call?.isSlow) await sleep(slowReplyMs);
    const reply = call ? success : replyToOther(request, success);
    await answer(attempt, reply, response, tcp, getHoldLimitMs(attempt, log, holdLimits));
    log.activeAt = performance.now();
  }

  const server = tls ? createTlsServer(tls, handle) : createServer(handle);
  // A connection that we closed for being idle would be a fault that no script has.
  server.keepAliveTimeout = 0;
  server.on("connection", (socket: Socket) => connections.set(socket.remotePort, socket));
  await once(server.listen(0, "127.0.0.1"), "listening");
  url = `${tls ? "https" : "http"}://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const closeConnections = (): void => {
    for (const socket of connections.values()) socket.destroy();
  };
  return {
    url,
    closeConnections,
    stop() {
      server.close();
      closeConnections();
    },
  };
}
