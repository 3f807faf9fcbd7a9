import { setTimeout as sleep } from "node:timers/promises";
import { Problem, reasonOf } from "../../base/problem.ts";
import { fillHeaders } from "../../spec/template.ts";
import { tolerances } from "../config/tolerances.ts";
import { hookUrl } from "../config/urls.ts";
import type { Caller } from "../http/caller.ts";
import { type HttpClient, retryAfterMs } from "../http/client.ts";

/** How a hook reaches the target's side. */
export interface Reach {
  target: string;
  http: HttpClient;
  caller: Caller;
}

/**
 * Calls the config's `clock.url` or `effects.url`, and returns the reply's text. On the target's own origin it goes
 * with the first app's credentials, and anywhere else with none.
 */
export async function callHook(
  setting: "clock" | "effects",
  hook: { url: string; headers?: Record<string, string> },
  { target, http, caller }: Reach,
  body?: string,
): Promise<string> {
  const url = hookUrl(hook.url, target, `${setting} URL`);
  const failed = (seen: string): Problem =>
    new Problem(`\`${setting}.url\` ${seen}. Check it, and \`${setting}.headers\`.`);
  const own = Object.fromEntries(
    Object.entries(hook.headers ?? {}).map(([name, value]) => [name.toLowerCase(), value]),
  );

  for (let [deadline, renewals] = [performance.now() + tolerances.limitedMs, 0]; ; ) {
    const session = new URL(url).origin === new URL(target).origin ? await caller.session(target) : undefined;
    const credentials = session && fillHeaders(caller.app.headers, session.values);
    const headers = { ...credentials, ...(body && { "content-type": "application/json" }), ...own };
    const reply = await http
      .send({ method: body ? "POST" : "GET", url, headers, body, isFresh: true, timeoutMs: tolerances.replyMs })
      .catch((error) => Promise.reject(failed(`gave no reply: ${reasonOf(error)}`)));
    const waitMs = retryAfterMs(reply) || tolerances.limitBackoff.firstMs;
    if (reply.status < 300) return reply.text;
    if (reply.status === 429 && performance.now() + waitMs < deadline) await sleep(waitMs);
    else if (!(reply.status === 401 && renewals++ === 0 && session?.renew())) {
      throw failed(`answered ${reply.status}`);
    }
  }
}
