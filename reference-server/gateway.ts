import { once } from "node:events";
import http, { type IncomingMessage } from "node:http";
import https from "node:https";
import { stringify } from "lossless-json";
import type { Json } from "../base/json.ts";
import { reasonOf } from "../base/problem.ts";

/**
 * The downstream that really sends: a push service, a bank. It sends once for each `forwardedKey`. `beforeWrite` runs
 * after the connection is made and before the request is written. If it rejects, nothing is sent.
 */
export type Gateway = (content: Json, forwardedKey?: string, beforeWrite?: () => Promise<void>) => Promise<void>;

/** The gateway is known not to have sent. After any other error, it may have. */
export class NotSent extends Error {}

/** The gateway refused the request itself, so a retry would be refused too. */
export class RejectedError extends NotSent {}

/** The gateway may have sent, under a forwarded key that makes a retry safe. */
export class ResumableError extends Error {}

/**
 * The statuses that refuse a request. No other proves anything: any 5xx, 500 included, may come after the work, a proxy
 * may answer 408 after it passed the request on, a 409 may mean "sent already", and a redirect may lead to the result.
 */
const NOT_SENT = new Set([
  400, 401, 402, 403, 404, 405, 406, 407, 410, 411, 412, 413, 414, 415, 421, 422, 426, 428, 429, 431,
]);

const CONNECT_MS = 10_000;
const ANSWER_MS = 300_000;
/** A send on a connection that the gateway has just closed has an unknown outcome, so idle ones are closed here first. */
const IDLE_MS = 1500;

function throwNotSent(error: unknown): never {
  throw new NotSent(reasonOf(error));
}

/** Posts each send to a URL. With no URL, sends go nowhere. `cutOff` ends the wait for every answer. */
export function gatewayAt(url: string | undefined, cutOff?: AbortSignal): Gateway {
  if (url === undefined) return async (_content, _forwardedKey, beforeWrite) => beforeWrite?.().catch(throwNotSent);
  const client = /^https:/i.test(url) ? https : http;
  const agent = new client.Agent({ keepAlive: true, timeout: IDLE_MS });
  cutOff?.addEventListener("abort", () => agent.destroy());

  return async (content, forwardedKey, beforeWrite) => {
    if (cutOff?.aborted) throw new NotSent("The server is stopping");
    const headers = { "content-type": "application/json", ...(forwardedKey && { "idempotency-key": forwardedKey }) };
    const request = client.request(url, { agent, method: "POST", headers }).on("error", () => request.destroy());
    const giveUpAfter = (ms: number): NodeJS.Timeout =>
      setTimeout(() => request.destroy(new Error("It timed out")), ms);
    let timer = giveUpAfter(CONNECT_MS);
    let isWritten = false;
    const writeRequest = async (): Promise<void> => {
      await beforeWrite?.();
      if (request.destroyed) return;
      clearTimeout(timer);
      timer = giveUpAfter(ANSWER_MS);
      isWritten = true;
      request.end(stringify(content));
    };
    const onConnect = (): void => void writeRequest().catch((error) => request.destroy(error));
    request.on("socket", (socket) =>
      request.reusedSocket ? onConnect() : socket.once(client === https ? "secureConnect" : "connect", onConnect),
    );
    request.on("response", () => isWritten || request.destroy());

    const [answer] = (await once(request, "response")
      // A request is written only once its connection is made, so a failure of DNS, TCP or TLS until then sent nothing.
      .catch((error) => (isWritten ? Promise.reject(error) : throwNotSent(error)))
      .finally(() => clearTimeout(timer))) as [IncomingMessage];
    // The status is the whole answer, so a body that stalls or breaks off changes nothing.
    const { statusCode = 0 } = answer.on("error", () => {}).resume();
    if (!isWritten) throw new NotSent(`The gateway answered ${statusCode} before the request was written`);
    if (statusCode < 300) return;
    const message = `The gateway answered ${statusCode}`;
    if (!NOT_SENT.has(statusCode)) throw new Error(message);
    throw statusCode === 429 ? new NotSent(message) : new RejectedError(message);
  };
}
