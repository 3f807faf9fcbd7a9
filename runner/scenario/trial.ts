import { setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { Problem } from "../../base/problem.ts";
import type { RunEvent, TrialEvent } from "../history/events.ts";
import type { History } from "../history/history.ts";
import { findingsIn } from "../history/trials.ts";
import { Absent, TryAgain, Untested } from "./endings.ts";

type Own<T> = T extends unknown ? Omit<T, "trial"> : never;
export type OwnEvent = Own<TrialEvent>;

/** One try of a scenario, while it runs. All that it did and found is in the history. */
export class Trial {
  readonly #history: History;
  readonly #id: number;
  readonly #events: RunEvent[] = [];
  readonly #ending = new AbortController();

  constructor(history: History, scenario?: number, isCounted: boolean = false) {
    this.#history = history;
    this.#id = history.newId();
    setMaxListeners(0, this.signal);
    this.record({ type: "begin", scenario, isCounted });
  }

  get events(): readonly RunEvent[] {
    return this.#events;
  }

  /** Aborts when the trial ends, however it ends. */
  get signal(): AbortSignal {
    return this.#ending.signal;
  }

  record(event: OwnEvent, at?: number): void {
    // A step that was still under way when its trial ended has no say in how that is judged.
    if (!this.signal.aborted) this.#events.push(this.#history.add({ ...event, trial: this.#id }, at));
  }

  readonly hasFindings = (): boolean => findingsIn(this.#events).length > 0;

  readonly pause = (ms: number): Promise<void> => sleep(Math.max(0, ms), undefined, { signal: this.signal });

  onEnd(undo: () => void): void {
    this.signal.addEventListener("abort", undo);
  }

  end(how: Omit<Extract<OwnEvent, { type: "end" }>, "type"> = {}): void {
    this.record({ type: "end", ...how });
    this.#ending.abort(new Error("the scenario had ended"));
  }

  /** Runs a scenario's body, and ends the trial as that ends. */
  async run(body: () => Promise<unknown>): Promise<void> {
    try {
      await body();
    } catch (error) {
      // A Problem here is a hook that failed, which leaves only this scenario without a verdict.
      if (!(error instanceof TryAgain || error instanceof Untested || error instanceof Problem)) throw error;
      if (error instanceof TryAgain && error.expected) {
        const { expected, message: seen, requests } = error;
        this.record({ type: "expectation", expected, seen, requests, traits: [], mayRetry: true });
      } else
        this.end({ untested: error.message, mayRetry: error instanceof TryAgain, isAbsent: error instanceof Absent });
    } finally {
      this.end();
    }
  }
}
