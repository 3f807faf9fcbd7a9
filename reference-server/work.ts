/** Counts what is under way, so that a server that stops can wait for it. */
export class Work {
  #count = 0;
  readonly #waiting: (() => void)[] = [];

  get count(): number {
    return this.#count;
  }

  begin(): void {
    this.#count++;
  }

  readonly end = (): void => {
    if (--this.#count === 0) while (this.#waiting.length > 0) this.#waiting.pop()?.();
  };

  /** Counts a task until it settles. */
  add(task: Promise<unknown>): void {
    this.begin();
    task.then(this.end, this.end);
  }

  async idle(): Promise<void> {
    if (this.#count > 0) await new Promise<void>((resolve) => this.#waiting.push(resolve));
  }
}
