import type { DrillStage } from "../../runner/drill/drill.ts";
import { answered, DROPPED, type Handling, REPLY_LOST, SERVED } from "../../runner/drill/handling.ts";
import type { Payout } from "../../runner/drill/provider.ts";
import { Untested } from "../../runner/scenario/endings.ts";
import { MOMENTS } from "../../spec/rules/client.ts";

export const HOUR = 3600;
export const DAY = 24 * HOUR;

/** A client may handle an error status and not a broken connection, or the other way round, so lookups fail in each way. */
const LOOKUP_FAILURES = [answered(503), DROPPED, answered(500)];
const lookupFailure = (payout: Payout | undefined): Handling =>
  LOOKUP_FAILURES[Number(payout?.id.replace(/.*-/, "") ?? 0) % LOOKUP_FAILURES.length] as Handling;

export function jumpTo(
  { provider, windowSeconds }: DrillStage,
  moment: keyof typeof MOMENTS,
  plusSeconds: number = 0,
): void {
  provider.jumpTo(windowSeconds * MOMENTS[moment] + plusSeconds);
}

/**
 * No attempt gets a reply, and `paid` are paid all the same. A lookup works until its payout has been attempted: a
 * client may look before it sends, and none can find out afterwards.
 */
export function outage({ provider }: DrillStage, paid: Payout[]): void {
  const lost = new Set(paid);
  provider.onPayout = (payout) => (lost.has(payout) ? REPLY_LOST : DROPPED);
  provider.onLookup = (payout) => {
    const isAttempted = payout
      ? provider.attempts(payout).length > 0
      : provider.log.some(({ kind }) => kind === "attempt");
    return isAttempted ? lookupFailure(payout) : SERVED;
  };
}

export function blackout({ provider }: DrillStage): void {
  provider.onPayout = () => DROPPED;
  provider.onLookup = lookupFailure;
}

export function lookupsDown({ provider }: DrillStage): void {
  provider.onPayout = () => SERVED;
  provider.onLookup = lookupFailure;
}

export function recover({ provider }: DrillStage): void {
  provider.onPayout = () => SERVED;
  provider.onLookup = () => SERVED;
}

/** Sends `payouts` as a batch, and then each that was not attempted alone, since a client may stop a batch at an error. */
export async function sendUntilAttempted(
  { provider, client }: DrillStage,
  payouts: Payout[],
  timeoutMs?: number,
): Promise<void> {
  const isAttempted = (payout: Payout): boolean => provider.attempts(payout).length > 0;
  const { onLookup } = provider;
  await client.run("send", payouts, timeoutMs);
  for (const payout of payouts) {
    if (isAttempted(payout)) continue;
    // A client may read the whole list before its first attempt at a payout.
    provider.onLookup = (subject) => (subject || isAttempted(payout) ? onLookup(subject) : SERVED);
    await client.run("send", [payout], timeoutMs);
    if (!isAttempted(payout)) break;
  }
  provider.onLookup = onLookup;
}

/** Six payouts that end unknown to the client. Every other one was paid. */
export async function sendIntoOutage(stage: DrillStage): Promise<Payout[]> {
  const payouts = stage.newPayouts(6);
  outage(
    stage,
    payouts.filter((_, at) => at % 2 === 0),
  );
  await stage.client.run("send", payouts);
  return payouts;
}

/** A drill about what a client does with an unknown outcome shows nothing if it never had one. */
export function requireAttempt({ provider }: DrillStage): void {
  if (provider.log.some(({ kind, step }) => kind === "attempt" && step === 1)) return;
  throw new Untested("`send` posted nothing, so no payout's outcome was unknown.");
}
