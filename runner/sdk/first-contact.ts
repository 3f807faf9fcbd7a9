import { Problem } from "../../base/problem.ts";
import type { Secrets } from "../../base/secrets/secrets.ts";
import { attemptsOf, isRead, wasMade } from "./calls.ts";
import { type Driver, play } from "./play.ts";
import { call } from "./script.ts";

/** Two plain calls. A driver that takes them anywhere but to us is given no more. */
export async function firstContact(
  driver: Driver,
  secrets: Secrets,
): Promise<{ createsByGet: boolean; exitsAfterCalls: boolean; requests: number }> {
  const script = [{ ...call(), isSlow: true }, call()];
  const { calls, requests, lastWords, wasStopped } = await play(script, { ...driver, createsByGet: true });
  const problem = (message: string): Problem => new Problem(`${message}\n${secrets.hide(lastWords)}`);
  if (requests === 0) {
    const tls = driver.tls ? "It must trust the certificate in $ONCEPROOF_CA." : "If it speaks only HTTPS, add --tls.";
    throw problem(`The driver made no request to onceproof. Its SDK's base URL must be $ONCEPROOF_URL. ${tls}`);
  }
  if (!calls.some(wasMade)) {
    throw problem(
      "No request of the driver had its call's marker. Put `marker` in a text of the create call. If the SDK first " +
        "asks for something else, such as a token, give the answer that it needs with --reply.",
    );
  }
  const [first = [], second = []] = calls.map(attemptsOf);
  if (!calls.every(wasMade)) {
    throw problem(
      "The driver made only one of two calls. It must make one for each line of its input, and ignore errors. If its " +
        `SDK cannot read the default reply, give one that it can with --reply.`,
    );
  }
  // Only the next call shows that an SDK has given up on the one before.
  if (second.some(({ at }) => first.some(({ reply, until }) => !reply || at < until))) {
    throw problem("The driver began a call before the one before it had ended. It must wait for each in turn.");
  }
  return { createsByGet: first.every(({ request }) => isRead(request)), exitsAfterCalls: !wasStopped, requests };
}
