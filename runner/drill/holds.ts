import { describeMs } from "../../base/time.ts";
import type { Payout } from "./instructions.ts";

/** Holds requests without a reply until the client times out, and records whether a hold expired first. */
export class RequestHolds {
  readonly #releases = new Map<Payout, () => void>();
  /** The length of the first hold that ended before the client's timeout. */
  expiredAfterMs: number | undefined;

  /** Resolves when the connection has `closed`, `release(payout)` is called, or `limitMs` has passed. */
  hold(payout: Payout | undefined, closed: Promise<void>, limitMs: number): Promise<void> {
    return new Promise((resolve) => {
      const timer = setTimeout(() => {
        this.expiredAfterMs ??= limitMs;
        resolve();
      }, limitMs).unref();
      const release = (): void => {
        clearTimeout(timer);
        resolve();
      };
      if (payout) this.#releases.set(payout, release);
      void closed.then(release);
    });
  }

  /** A client may time out and leave the connection open. Its next request about `payout` shows that. */
  release(payout: Payout): void {
    this.#releases.get(payout)?.();
  }

  describeExpiry(): string | undefined {
    if (this.expiredAfterMs === undefined) return undefined;
    return (
      `The client was still waiting for a reply after ${describeMs(this.expiredAfterMs)}, so what it does after a timeout was not seen. ` +
      "Set its request timeout to ONCEPROOF_TIMEOUT_MS, or raise --step-timeout to 3 times its own timeout."
    );
  }
}
