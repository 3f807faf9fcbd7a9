import { setTimeout as sleep } from "node:timers/promises";
import { isObject } from "../base/json.ts";
import { Problem, reasonOf } from "../base/problem.ts";
import { describeMs } from "../base/time.ts";
import { type Entry, wasTaken } from "./books.ts";
import type { Moment } from "./clock.ts";
import type { Context } from "./context.ts";
import { type Finding, findingOf, judge, MISSING } from "./finding.ts";
import type { InvoiceGuard } from "./invoice-guard.ts";
import { heldFor } from "./invoices.ts";
import { createIdKey } from "./keys.ts";
import { findCorruptField } from "./payout.ts";
import { KeyConflictError, Refused, RetryAfter } from "./provider.ts";
import { isTied } from "./tie.ts";

export interface Work extends Context {
  attempts: number;
  guardInvoice: InvoiceGuard;
  /** Bounds how many payouts call the provider at once. */
  inTurn<T>(calls: () => Promise<T>): Promise<T>;
}

/** Whether another round in this call could get further. */
type Next = "again" | "done";

const FIRST_BACKOFF_MS = 100;
/** A payout that is asked to wait longer than this waits in the queue. */
const LONGEST_WAIT_MS = 60_000;

/** A wait that starts far in the future was timed by a wrong clock, and would never end. */
function waitMsOf({ clock }: Context, { wait }: Entry): number {
  return wait && clock.local() > wait.from - LONGEST_WAIT_MS ? wait.until - clock.local() : 0;
}

async function hold({ journal, clock }: Context, { payout }: Entry, reason: string, error?: unknown): Promise<Next> {
  const waitMs = error instanceof RetryAfter ? error.seconds * 1000 : undefined;
  await journal.save({ event: "held", payout, at: clock.now(), reason, waitMs });
  return error === undefined ? "done" : "again";
}

async function note({ journal, clock }: Context, entry: Entry, finding: Finding): Promise<void> {
  if (finding.state === entry.state && finding.reason === entry.reason && !entry.stoppedAt) return;
  await journal.save({ event: "found", payout: entry.payout, at: clock.now(), ...finding });
}

/** What the provider has under a payout's reference. It rejects if it could not find out. */
async function lookUp({ provider }: Context, entry: Entry): Promise<Finding | undefined> {
  // Read before the lookup: a payment that another process makes during it is not missing.
  const [{ payout, state, reason }, isExpected] = [entry, wasTaken(entry)];
  const payments = await provider.lookup(payout.id);
  if (payments.some(({ reference }) => reference !== payout.id)) throw new Error("it gave another payout's payment");
  if (payments.length === 0) return isExpected ? MISSING : undefined;
  // A lookup that tells no status cannot overrule a reply that did.
  const isMute = payments.every(({ status }) => status === undefined);
  return isMute && (state === "pending" || state === "failed") ? { state, reason } : judge(payout, payments);
}

async function recordRefusal({ journal, clock }: Context, entry: Entry, key: string, error: Refused): Promise<Next> {
  const { payout } = entry;
  // Only an invoice's key is shared with other payouts.
  const isDuplicate = error instanceof KeyConflictError && key !== createIdKey(payout.id);
  const reason = isDuplicate
    ? `duplicate: another request has used this invoice's key (${reasonOf(error)}). A replay names its payment, or pays this payout once that request has failed or its key has expired`
    : `refused: ${reasonOf(error)}`;
  await journal.save({ event: "refused", payout, at: clock.now(), reason, isDuplicate: isDuplicate || undefined });
  return "done";
}

/** `unpaidAt` is when a lookup found no payment, if one did. */
async function attempt(work: Work, entry: Entry, key: string, unpaidAt?: Moment): Promise<Next> {
  const { provider, journal, clock } = work;
  // An earlier release may have queued a payout that is now refused as input.
  const corruptField = findCorruptField(entry.payout);
  if (corruptField) return hold(work, entry, `invalid: ${corruptField}. Cancel this payout`);
  // The journal's order lets through only one payout of an invoice, and none after its cancel.
  if (!(await journal.begin(entry, clock.now(), key))) {
    const [rival] = entry.state === "open" && !entry.stoppedAt ? journal.books.findRivals(entry) : [];
    return rival ? hold(work, entry, heldFor(entry, `the payout ${rival.payout.id}`)) : "again";
  }
  if (!isTied(work)) throw new Problem("Another payer has tied this journal to another provider. No more is sent.");
  // Any payment of this payout was made after both of these moments, so while either is young, so is its key.
  // The time is read here, and not once per batch, since a batch can outlast the margin.
  if (!clock.isFresh(unpaidAt) && !clock.isYoung(entry.firstAttempt)) return "again";

  let reply: unknown;
  try {
    reply = await provider.send(entry.payout, key);
  } catch (error) {
    // No reply is not a failure. The provider may have paid, so the next round asks before it sends.
    if (!(error instanceof Refused)) return hold(work, entry, `unknown: ${reasonOf(error)}`, error ?? null);
    return recordRefusal(work, entry, key, error);
  }
  const [id, status] = (isObject(reply) ? [reply.id, reply.status] : []).map((field) =>
    typeof field === "string" ? field : undefined,
  );
  await note(work, entry, findingOf(id, status));
  return entry.state === "unclear" ? "again" : "done";
}

/** Ends a payout that was stopped, once it is certain that no money has moved or will. `found` is from a lookup since. */
async function finishCancel(work: Work, entry: Entry, stoppedAt: Moment, found: Finding | undefined): Promise<Next> {
  const { journal, clock } = work;
  const isAbsent = found === undefined || found === MISSING || found.state === "conflict";
  if (!isAbsent && found.state !== "failed") return "done";

  // "None" is not yet "never": an attempt may still be on its way, and a lookup may lag behind a payment.
  const isInDoubt = isAbsent && (entry.unrefused > 0 || found === MISSING);
  const leftMs = clock.marginMs - (clock.ageMs(entry.lastAttempt) ?? clock.local() - stoppedAt.local);
  if (isInDoubt && leftMs > 0) {
    const reason = `stopped: it is never sent again, but an earlier attempt may still be paid. A replay in ${describeMs(leftMs)} finishes the cancel`;
    return hold(work, entry, reason);
  }
  await journal.save({ event: "canceled", payout: entry.payout, at: clock.now() });
  return "done";
}

async function withoutLookup(work: Work, entry: Entry, error: unknown): Promise<Next> {
  const { clock } = work;
  if (entry.state === "paid") return "done";
  const isUntouched = entry.state === "open" && !entry.firstAttempt;
  if (entry.stoppedAt && isUntouched) return finishCancel(work, entry, entry.stoppedAt, undefined);

  // A lookup that fails is not "none". Only a young key makes it safe to send without one.
  await hold(work, entry, `${entry.stoppedAt ? "stopped, and " : ""}the lookup failed: ${reasonOf(error)}`, error);
  const waitMs = waitMsOf(work, entry);
  if (entry.state !== "open" || entry.stoppedAt) return "again";
  if (waitMs > LONGEST_WAIT_MS || !clock.isYoung(entry.firstAttempt)) return "again";
  if (waitMs > 0) await sleep(waitMs + 2);
  return entry.key && !entry.isDuplicate ? attempt(work, entry, entry.key) : "again";
}

/** Returns how long after `lookupAt` an attempt under the current key of `entry` may still be paid. */
function getUnknownOutcomeMs({ clock }: Context, { unrefused, lastAttempt }: Entry, lookupAt: Moment): number {
  if (unrefused === 0 || !lastAttempt) return 0;
  const ageMs = clock.ageMs(lastAttempt) ?? clock.local() - lastAttempt.local;
  return clock.marginMs - ageMs + (clock.local() - lookupAt.local);
}

/** One lookup and, if it is safe, one attempt. */
async function round(work: Work, entry: Entry): Promise<Next> {
  // Every payout is looked up. For a new one the journal may have been lost, and a paid one may have been returned.
  const [askedAt, { stoppedAt }] = [work.clock.now(), entry];
  let found: Finding | undefined;
  try {
    found = await lookUp(work, entry);
  } catch (error) {
    return withoutLookup(work, entry, error ?? null);
  }

  if (found) await note(work, entry, found);
  if (stoppedAt) return finishCancel(work, entry, stoppedAt, found);
  // Once the provider has shown a payment under this reference, in any state, nothing more is sent under it.
  // A status such as `unknown` may belong to a request that is still in flight, so it is looked up again.
  if (entry.state !== "open") return entry.state === "unclear" && found !== MISSING ? "again" : "done";

  const decision = await work.guardInvoice(entry);
  if ("reason" in decision) {
    await work.journal.save({ event: "held", payout: entry.payout, at: work.clock.now(), ...decision });
    return "done";
  }
  if (entry.key !== undefined && entry.key !== decision.key) {
    const remainingMs = getUnknownOutcomeMs(work, entry, askedAt);
    if (remainingMs > 0) {
      const reason = `unknown: it needs a new key, but an attempt under the old one may still be paid. A replay in ${describeMs(remainingMs)} sends it`;
      return hold(work, entry, reason);
    }
  }
  return attempt(work, entry, decision.key, askedAt);
}

/** Takes one payout as far as it safely can. It ends paid, canceled, or in the dead letter queue with the reason. */
export async function settle(work: Work, entry: Entry): Promise<void> {
  for (let done = 0; done < work.attempts && entry.state !== "canceled"; done++) {
    const waitMs = Math.max(done === 0 ? 0 : FIRST_BACKOFF_MS * 2 ** (done - 1), waitMsOf(work, entry));
    if (waitMs > LONGEST_WAIT_MS) return;
    if (waitMs > 0) await sleep(waitMs + 2);
    if ((await work.inTurn(() => round(work, entry))) === "done") return;
  }
}
