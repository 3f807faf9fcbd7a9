/**
 * One thing that moves for several parties at once, such as the target's clock. Once all of them wait, it moves to the
 * nearest point that any waits for.
 */
export class Lockstep<T> {
  readonly #move: (by: number) => Promise<T>;
  #running: number;
  #now = 0;
  #waiting: { point: number; resume(moved: Promise<T>): void }[] = [];

  constructor(move: (by: number) => Promise<T>, parties: number) {
    this.#move = move;
    this.#running = parties;
  }

  /** Resolves once it has moved this far in all. */
  readonly reach = (point: number): Promise<T> => {
    const reached = new Promise<T>((resume) => this.#waiting.push({ point, resume }));
    this.leave();
    return reached;
  };

  /** One party has ended, or waits. */
  readonly leave = (): void => {
    if (--this.#running > 0 || this.#waiting.length === 0) return;
    const next = Math.min(...this.#waiting.map(({ point }) => point));
    const due = this.#waiting.filter(({ point }) => point === next);
    const moved = this.#move(next - this.#now);
    this.#waiting = this.#waiting.filter(({ point }) => point !== next);
    [this.#running, this.#now] = [due.length, next];
    for (const { resume } of due) resume(moved);
  };
}
