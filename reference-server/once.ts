import type { Reply } from "./http.ts";
import type { Claim, Keys } from "./store.ts";

export interface Terms {
  /** How long a repeat waits for the first call. */
  waitMs: number;
  /** How long a key replays. */
  lifetimeMs: number;
  /** How long a key is remembered. From `lifetimeMs` until then, it is refused. */
  keepMs: number;
}

/** The result of a send. `free` is true only if nothing went out, or if a forwarded key makes a retry safe. */
export interface Attempt {
  reply: Reply;
  free: boolean;
  /** The store is retrying a write that finishes the claim, with another reply than `reply`. */
  isFinishDeferred?: boolean;
}

export type Outcome =
  { kind: "first" | "replay"; reply: Reply } | { kind: "other-body" | "in-flight" | "abandoned" | "expired" };

/**
 * Runs `send` at most once per key. A key is free, in flight or finished:
 *
 *     free --claim--> in flight --finish--> finished --expiry--> free
 *                         |
 *                         +--release (nothing went out)--> free
 *
 * Nothing else moves it. A waiter that gives up changes nothing, and neither does a caller that hangs up. A claim
 * whose holder died is never taken over, because its send may have happened: it answers "outcome unknown" until it
 * expires. That answer is not stored, so a holder that was only cut off from the store can still finish.
 */
export async function once(keys: Keys, claim: Claim, terms: Terms, send: () => Promise<Attempt>): Promise<Outcome> {
  const deadline = performance.now() + terms.waitMs;

  for (;;) {
    // Looking and claiming are one step. With two, both calls of a race would find the key free.
    const entry = await keys.claim(claim, terms.keepMs);
    if (!entry) break;
    if (entry.ageMs >= terms.lifetimeMs) return { kind: "expired" };
    // The fingerprint is stored with the claim, so another body is known for one while the first is still in flight.
    if (entry.fingerprint !== claim.fingerprint) return { kind: "other-body" };
    if (entry.reply) return { kind: "replay", reply: entry.reply };
    if (entry.isAbandoned) return { kind: "abandoned" };

    const leftMs = deadline - performance.now();
    if (leftMs <= 0) return { kind: "in-flight" };
    // Waking up proves nothing: the key may be free again, or another body's. So ask again from the top.
    await keys.settled(claim.id, leftMs);
  }

  const { reply, free, isFinishDeferred } = await send();
  if (isFinishDeferred) return { kind: "first", reply };
  // The reply is stored before it is written, so a caller that never gets it can ask again.
  await (free ? keys.release(claim) : keys.finish(claim, reply));
  return { kind: "first", reply };
}
