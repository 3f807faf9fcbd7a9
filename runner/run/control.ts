import { setTimeout as sleep } from "node:timers/promises";
import { Problem, reasonOf } from "../../base/problem.ts";
import { SetupProblem } from "../config/operations.ts";
import { tolerances } from "../config/tolerances.ts";
import { retryAfterMs } from "../http/client.ts";
import type { Access } from "../scenario/access.ts";
import type { Call, Reply } from "../scenario/call.ts";
import { NotPrepared, TryAgain, Untested } from "../scenario/endings.ts";
import { isSuccess, summary } from "../scenario/reply.ts";
import { requestOf } from "../scenario/transmit.ts";

function adviceFor(reason: string, url: string): string {
  // Under TLS 1.3, a server that wants a client certificate may simply close the connection.
  if (
    url.startsWith("https:") &&
    /certificate required|bad certificate|handshake failure|hang up|ECONNRESET/i.test(reason)
  ) {
    return "If it asks for a client certificate, set `tls.cert` and `tls.key`.";
  }
  if (/certificate/i.test(reason)) return "If it has a private CA, set `tls.ca`.";
  return "Check the URL, and that the target is running.";
}

/** Makes plain calls until one is served. A target that was just started may listen before it is ready. */
async function firstServed(access: Access, newCall: () => Call, isStarting: () => boolean): Promise<Reply> {
  const [startedAt, { firstMs, longestMs }] = [performance.now(), tolerances.overloadBackoff];
  for (let restMs: number = firstMs; ; restMs = Math.min(2 * restMs, longestMs)) {
    const call = newCall();
    const ending = await call.send(undefined, { takesErrors: true }).catch((error) => {
      if (error instanceof TryAgain || error instanceof Untested) return error;
      throw error;
    });
    const isError = ending instanceof Error;
    const isOverloaded = !isError && ending.status === 503;
    const mayBeEarly =
      isStarting() && (isError ? !(ending instanceof NotPrepared && ending.isRefusal) : ending.status >= 500);
    const limitMs = mayBeEarly ? tolerances.readyMs : isOverloaded ? tolerances.overloadMs : 0;
    const waitMs = (isOverloaded && retryAfterMs(ending)) || restMs;
    if (performance.now() + waitMs < startedAt + limitMs) await sleep(waitMs);
    else if (!isError) return ending;
    else if (ending instanceof NotPrepared) throw new (ending.isSetup ? SetupProblem : Problem)(ending.message);
    else {
      const { url } = requestOf(access, call);
      throw new Problem(
        `No usable reply from ${url}: ${reasonOf(ending).replace(/\.$/, "")}. ${adviceFor(ending.message, url)}`,
      );
    }
  }
}

/** A plain first call. If that does not work, nothing can be judged. */
export async function control(
  access: Access,
  newCall: () => Call,
  isStarting: () => boolean = () => false,
): Promise<Reply> {
  const reply = await firstServed(access, newCall, isStarting);
  const { status, headers, call } = reply;
  const { url } = requestOf(access, reply.sent);
  if (status === 401 || status === 403) {
    throw new Problem(
      `The target refused the credentials of ${access.settings.apps[call.fields.app]?.name}: ${summary(reply)}\n` +
        (access.settings.config.setup
          ? 'Check that a header of `apps` uses what `setup` saves, as in `Authorization: "Bearer {{token}}"`.'
          : "Set ONCEPROOF_APP_ID and ONCEPROOF_APP_KEY, or `apps` in the config."),
    );
  }
  if (status >= 300 && status < 400 && !isSuccess(reply)) {
    throw new Problem(`${url} redirects to ${headers.location}, and redirects are not followed. Use the final URL.`);
  }
  if (!isSuccess(reply)) {
    const what =
      status === 404 || status === 405 ? "the URL and its base path" : "`contract` and `request`, and the target's log";
    throw new Problem(`${url} refused a plain first call: ${summary(reply)}\nCheck ${what}.`);
  }
  if (status !== 303 && /^\s*<(!doctype html|html)/i.test(reply.text)) {
    throw new Problem(`${url} answers with an HTML page, such as a login page, and not as an API. Check the URL.`);
  }
  return reply;
}
