import { tolerances } from "../config/tolerances.ts";

/** A timed call goes first and at once. A repeat goes before new keys, so that it closely follows its first call. */
export type Priority = "timed" | "repeat" | "ordinary";

const ORDER: Priority[] = ["timed", "repeat", "ordinary"];

/** Keeps one app's calls under its rate limit. Calls go at full speed for as long as some of the budget is left. */
export class Pacer {
  readonly #windowMs: number;
  /** The part of the budget that is kept for timed calls. */
  readonly #reserve: number;
  readonly #queues: Record<Priority, { calls: number; go(): void }[]> = { timed: [], repeat: [], ordinary: [] };
  readonly #timers = new Set<NodeJS.Timeout>();
  readonly budget: number;
  /** Calls that may be in the air at once, timed ones apart. */
  concurrency: number = tolerances.concurrency;
  #left: number;
  #inAir = 0;
  #pausedUntil = 0;

  constructor({ requests, seconds } = { requests: Number.POSITIVE_INFINITY, seconds: 0 }) {
    this.budget = Math.max(1, Math.floor(requests));
    this.#left = this.budget;
    this.#windowMs = seconds * 1000;
    this.#reserve = Math.min(12, Math.floor(requests / 5));
  }

  /** Calls that can be made now without waiting. */
  get left(): number {
    return performance.now() < this.#pausedUntil ? 0 : this.#left - this.#reserve;
  }

  /** Resolves when `calls` calls may go together. The returned function is to be called once they have their replies. */
  async take(priority: Priority, calls: number = 1): Promise<() => void> {
    await new Promise<void>((go) => {
      this.#queues[priority].push({ calls, go });
      this.#next();
    });
    const refund = (): void =>
      this.#after(this.#windowMs, () => {
        this.#left += calls;
      });
    let isRefunded = this.#windowMs === 0;
    const arrived = (): void => {
      if (!isRefunded) refund();
      isRefunded = true;
    };
    if (!isRefunded) this.#after(tolerances.arrivalMs, arrived);
    return () => {
      arrived();
      if (priority !== "timed") this.#inAir--;
      this.#next();
    };
  }

  /** The target asked for a rest. */
  pause(ms: number): void {
    this.#pausedUntil = Math.max(this.#pausedUntil, performance.now() + ms);
    this.#after(ms + 2, () => {});
  }

  close(): void {
    for (const timer of this.#timers) clearTimeout(timer);
  }

  #after(ms: number, act: () => void): void {
    const timer = setTimeout(() => {
      this.#timers.delete(timer);
      act();
      this.#next();
    }, ms);
    this.#timers.add(timer);
  }

  #next(): void {
    const pauseMs = this.#pausedUntil - performance.now();
    // A timer may fire a little early, so a pause that is nearly over is looked at again.
    if (pauseMs > 0 && pauseMs < 50) this.#after(pauseMs + 1, () => {});
    if (pauseMs > 0) return;
    for (const priority of ORDER) {
      const queue = this.#queues[priority];
      const isTimed = priority === "timed";
      for (let head = queue[0]; head; head = queue[0]) {
        if (this.#left - head.calls < (isTimed ? 0 : this.#reserve)) return;
        if (!isTimed && this.#inAir >= this.concurrency) return;
        this.#left -= head.calls;
        if (!isTimed) this.#inAir++;
        queue.shift();
        head.go();
      }
    }
  }
}
