/** Calls in this process that wait for a key, by the key's id. */
export class Waiters {
  readonly #waiting = new Map<string, Set<() => void>>();

  wait(id: string, timeoutMs: number): Promise<void> {
    const waiters = this.#waiting.get(id) ?? new Set();
    this.#waiting.set(id, waiters);
    return new Promise((resolve) => {
      const wake = (): void => {
        clearTimeout(timer);
        waiters.delete(wake);
        if (waiters.size === 0) this.#waiting.delete(id);
        resolve();
      };
      const timer = setTimeout(wake, Math.ceil(timeoutMs));
      waiters.add(wake);
    });
  }

  wake(id: string): void {
    for (const wake of this.#waiting.get(id) ?? []) wake();
  }

  wakeAll(): void {
    for (const id of this.#waiting.keys()) this.wake(id);
  }
}
