import { Problem } from "../../base/problem.ts";
import { Untested } from "../scenario/endings.ts";
import { Stopped } from "./client.ts";
import { type Provider, unroutedIn } from "./provider.ts";
import { onStage, type Setup } from "./stage.ts";

const ROUTES: Record<string, string> = { payouts: "/v1/payouts", stripe: "/v1/transfers" };

/** What is wrong with the way that the client reaches the provider, if anything is. */
function mistakeIn({ log, format }: Provider, isStopped: boolean): string | undefined {
  const route = ROUTES[format.name];
  const where = route ? `It must post to $ONCEPROOF_URL${route}` : "It must call $ONCEPROOF_URL";
  if (log.length === 0) return `The client never called our provider, so it gets no more payouts. ${where}.`;
  const isPaid = log.some(({ isPayment }) => isPayment);
  const unrouted = unroutedIn(log);
  if (!isPaid && unrouted) {
    return (
      `The client called ${unrouted}, which the provider ${format.name} does not have. ` +
      `${route ? `${where}, or` : "Add the route to the module, or"} name another wire format with --provider.`
    );
  }
  if (isStopped) return "The client hangs on one plain payout. If it is only slow, raise --step-timeout.";
  const refusal = log.find(({ answer }) => answer && answer.status >= 400)?.answer;
  if (isPaid || !refusal) return undefined;
  const advice =
    refusal.status === 401
      ? `It must send the value of ONCEPROOF_API_KEY${route ? " in the Authorization header, after the word Bearer" : ""}.`
      : "See docs/clients.md.";
  return `Our provider refused the client's plain first call: ${refusal.status} ${refusal.body}. ${advice}`;
}

/** One payout of one minor unit. A client that takes it anywhere but to our provider is given no more. */
export function firstContact(setup: Setup): Promise<void> {
  return onStage(setup, async ({ client, provider, newPayouts }) => {
    const end = await client
      .run(
        "send",
        newPayouts(1, () => ({ amount: 1 })),
      )
      .catch((error) => error);
    if (end instanceof Error && !(end instanceof Untested || end instanceof Stopped)) throw end;
    const mistake = mistakeIn(provider, end instanceof Stopped);
    if (mistake) throw new Problem(setup.secrets.hide(`${mistake}\n${client.lastWords}`));
  });
}
