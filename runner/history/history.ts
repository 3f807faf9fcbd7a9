import type { RunEvent, Timed, Untimed } from "./events.ts";

/** All that happens in a run, in order. Events are only ever added. */
export class History {
  readonly #events: RunEvent[] = [];
  readonly #listeners: ((event: RunEvent) => void)[] = [];
  #ids = { last: 0 };

  get events(): readonly RunEvent[] {
    return this.#events;
  }

  /** Numbers a trial, a request or a delivery. */
  newId(): number {
    return ++this.#ids.last;
  }

  add<T extends Untimed>(event: T, at: number = performance.now()): Timed<T> {
    const timed = { ...event, at };
    this.#events.push(timed);
    for (const listener of this.#listeners) listener(timed);
    return timed;
  }

  /** The history of one operation: its own events, and all that are added to this one from now on. */
  branch(): History {
    const branch = new History();
    branch.#ids = this.#ids;
    this.follow((event) => branch.#events.push(event));
    return branch;
  }

  /** For a view that is kept up to date as the run goes on. */
  follow(listener: (event: RunEvent) => void): void {
    this.#listeners.push(listener);
  }
}
