import { endingsOf } from "../../runner/drill/audit.ts";
import type { DrillStage } from "../../runner/drill/drill.ts";
import type { Logged } from "../../runner/drill/provider.ts";
import type { Trait } from "../../spec/rules/rule.ts";

const NO_LOOKUP = "The replay posts an old payout without looking it up.";

/** The last lookup that the same process made before an attempt: of its payout, or else of the whole list. */
function lookupBefore(log: Logged[], attempt: Logged): Logged | undefined {
  const lookups = log
    .slice(0, log.indexOf(attempt))
    .filter(({ kind, step }) => kind === "lookup" && step === attempt.step);
  return lookups.findLast(({ payout }) => payout === attempt.payout) ?? lookups.findLast(({ payout }) => !payout);
}

/** Checks that no payout which `send` attempted was posted by a later step, in which every lookup failed. */
export function checkHeldBack({ provider, check }: DrillStage, more: Trait[] = []): boolean {
  const attempted = provider.expected.filter((payout) => provider.attempts(payout)[0]?.step === 1);
  const posts = attempted.flatMap((payout) => provider.attempts(payout).find(({ step }) => step > 1) ?? []);
  const endings = endingsOf(posts.map((post) => lookupBefore(provider.log, post)));
  return check(
    posts.length === 0,
    "nothing is posted while the lookup fails",
    `${posts.length} of ${attempted.length} payouts were posted again, ${endings ? `after lookups that got: ${endings}` : "with no lookup"}`,
    posts.flatMap(({ payout }) => payout ?? []),
    {
      traits: posts.some(({ isStray }) => isStray) ? ["stray payment"] : ["expired key", ...more],
      cause: endings ? undefined : NO_LOOKUP,
      blamed: posts,
      restsOnClock: true,
    },
  );
}
