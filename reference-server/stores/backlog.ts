import { Work } from "../work.ts";

type Write = () => Promise<unknown>;

/** 100 ms, doubling up to 1 s. */
export const backOff = (failures: number): number => Math.min(100 * 2 ** failures, 1000);

/** Writes that must land in the end. One loop retries them all, so an outage costs one try a pause, however many wait. */
export class Backlog {
  readonly #waiting = new Set<Write>();
  readonly #work = new Work();
  #failures = 0;
  #pause: NodeJS.Timeout | undefined;
  #isRetrying = false;
  #isClosed = false;

  /**
   * Resolves after the first try. If that failed, the write is kept for later, unless `limit` writes wait already:
   * then the result is false. A write that timed out may have landed, so it must be safe to repeat.
   */
  async write(write: Write, limit: number): Promise<boolean> {
    this.#work.begin();
    try {
      await write();
    } catch {
      if (this.#waiting.size >= limit) return false;
      this.#waiting.add(write);
      this.#work.begin();
      this.#retryLater();
    } finally {
      this.#work.end();
    }
    return true;
  }

  /** Cuts the pause short. */
  async retry(): Promise<void> {
    if (this.#isRetrying) return;
    clearTimeout(this.#pause);
    [this.#pause, this.#isRetrying] = [undefined, true];
    for (const write of this.#waiting) {
      const hasLanded = await write().then(
        () => true,
        () => false,
      );
      this.#waiting.delete(write);
      if (!hasLanded) {
        // It goes to the back, so that one write that can never land holds up no other.
        this.#waiting.add(write);
        this.#failures++;
        break;
      }
      this.#failures = 0;
      this.#work.end();
    }
    this.#isRetrying = false;
    this.#retryLater();
  }

  #retryLater(): void {
    if (this.#pause || this.#isRetrying || this.#isClosed || this.#waiting.size === 0) return;
    this.#pause = setTimeout(() => void this.retry(), backOff(this.#failures)).unref();
  }

  /** Resolves when every write has landed. */
  landed(): Promise<void> {
    return this.#work.idle();
  }

  close(): void {
    this.#isClosed = true;
    clearTimeout(this.#pause);
  }
}
