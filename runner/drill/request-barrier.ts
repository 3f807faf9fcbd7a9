import { tolerances } from "../config/tolerances.ts";
import type { Payout } from "./instructions.ts";

/** Holds each request to the provider until a second of the same name arrives. After one timeout it holds no more. */
export class RequestBarrier {
  readonly #waiting = new Map<string, { payout?: Payout; release(): void }>();
  readonly #loadMs: number;
  #pairCount = 0;
  #hasExpired = false;
  /** Two requests about one payout were in flight at once. */
  hasOverlap = false;

  /** Until the first pair, a request waits `loadMs` longer, since the other process may still be loading. */
  constructor(loadMs: number) {
    this.#loadMs = loadMs;
  }

  waitForPeer(name: string, payout: Payout | undefined): Promise<void> {
    const peer = this.#waiting.get(name);
    if (peer) {
      this.#pairCount++;
      this.hasOverlap ||= payout !== undefined && peer.payout === payout;
      peer.release();
    }
    if (peer || this.#hasExpired) return Promise.resolve();
    return new Promise((resolve) => {
      const release = (): void => {
        clearTimeout(timer);
        this.#waiting.delete(name);
        resolve();
      };
      const limitMs = tolerances.workersMeetMs + (this.#pairCount === 0 ? this.#loadMs : 0);
      const timer = setTimeout(() => {
        this.#hasExpired = true;
        release();
      }, limitMs);
      this.#waiting.set(name, { payout, release });
    });
  }
}
