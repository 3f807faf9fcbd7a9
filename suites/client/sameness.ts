import { isDeepStrictEqual } from "node:util";
import type { DrillStage } from "../../runner/drill/drill.ts";
import type { Logged, Payout } from "../../runner/drill/provider.ts";
import { Untested } from "../../runner/scenario/endings.ts";

const RETRY_IS_PAID = "The provider cannot know a retry for one, and pays it a second time.";
const PER_ATTEMPT = "The key is made anew for an attempt, inside the retry loop. Make it from the payout's id.";
const PER_PROCESS =
  "The key is made anew by each process: it is random, or has the time in it. Make it from the payout's id.";

/** An attempt under a reference of the client's own making is for client.ledger. */
const attemptsAt = ({ provider }: DrillStage, payout: Payout): Logged[] =>
  provider.attempts(payout).filter(({ isStray }) => !isStray);

const keysOf = (attempts: Logged[]): (string | undefined)[] => [
  ...new Set(attempts.map(({ key }) => key || undefined)),
];

function requireRetry(stage: DrillStage, payouts: Payout[]): void {
  if (payouts.some((payout) => new Set(attemptsAt(stage, payout).map(({ step }) => step)).size > 1)) return;
  throw new Untested("No payout was attempted by two processes, so there was nothing to compare.");
}

function hasOneKey(stage: DrillStage, payout: Payout, acrossProcesses: string): boolean {
  const [{ check }, attempts] = [stage, attemptsAt(stage, payout)];
  const keys = keysOf(attempts);
  const isPerAttempt = attempts.some(({ step }) => keysOf(attempts.filter((one) => one.step === step)).length > 1);
  const [keyless, rekeyed] = [attempts.filter(({ key }) => !key), attempts.filter(({ key }) => key !== keys[0])];
  const seen = `${payout.id} had ${keys.length} keys: ${keys.slice(0, 3).join(", ")}${keys.length > 3 ? ", …" : ""}`;
  return (
    check(keyless.length === 0, "an Idempotency-Key on every attempt", `${payout.id} was posted with none`, [payout], {
      cause: "The key is left out of some attempts, or of all. Send it with every one.",
      cost: RETRY_IS_PAID,
      blamed: keyless,
    }) &&
    check(keys.length <= 1, "one key for a payout", seen, [payout], {
      cause: isPerAttempt ? PER_ATTEMPT : acrossProcesses,
      cost: RETRY_IS_PAID,
      blamed: rekeyed,
    })
  );
}

/** `acrossProcesses` is the likely cause of a key that holds within a process, and changes in the next. */
export function checkKeys(stage: DrillStage, payouts: Payout[], acrossProcesses: string = PER_PROCESS): void {
  const keyOf = (payout: Payout): string | undefined => keysOf(attemptsAt(stage, payout))[0];
  for (const payout of payouts.filter((one) => hasOneKey(stage, one, acrossProcesses))) {
    const own = keyOf(payout);
    const owner = (own && payouts.find((one) => keyOf(one) === own)) || payout;
    stage.check(
      owner === payout,
      "another key for each payout",
      `${owner.id} and ${payout.id} both had ${own}`,
      [payout],
      {
        cause:
          "The key is made from something that two payouts can share, such as the supplier. Make it from the payout's id.",
        cost: "The provider takes a new payout for a retry of another, and does not pay it.",
        blamed: attemptsAt(stage, payout).slice(0, 1),
      },
    );
  }
  requireRetry(stage, payouts);
}

export function checkBodies(stage: DrillStage, payouts: Payout[]): void {
  let compared = 0;
  for (const payout of payouts) {
    const [first, ...later] = attemptsAt(stage, payout);
    const repeats = later.filter(({ key }) => key && key === first?.key);
    const changed = repeats.find((attempt) => !isDeepStrictEqual(attempt.body, first?.body));
    compared += repeats.length;
    const seen = `first ${first?.request.text}, then ${changed?.request.text}`;
    stage.check(!changed, `${payout.id} keeps its first body`, seen, [payout], { blamed: changed && [changed] });
  }
  requireRetry(stage, payouts);
  if (compared === 0) throw new Untested("No key was used twice. See client.key.");
}
