import { tolerances } from "../config/tolerances.ts";
import { attempt, until } from "../recovery/site.ts";
import { holdOf } from "../scenario/hold.ts";
import { stageFor } from "../scenario/stage.ts";
import { Trial } from "../scenario/trial.ts";
import type { Running } from "./shared.ts";

/** Keeps the scenarios that hold a call within what the target can have in flight, such as the size of its pool. */
export class Room {
  readonly #size: number;
  readonly #waiting: { calls: number; go(): void }[] = [];
  #taken = 0;

  constructor(size: number = Number.POSITIVE_INFINITY) {
    this.#size = size;
  }

  get isLimited(): boolean {
    return Number.isFinite(this.#size);
  }

  /** Runs a scenario that keeps this many calls in flight, once they fit. */
  async use(calls: number, run: () => Promise<void>): Promise<void> {
    await new Promise<void>((go) => {
      this.#waiting.push({ calls, go });
      this.#next();
    });
    await run().finally(() => {
      this.#taken -= calls;
      this.#next();
    });
  }

  #next(): void {
    for (let head = this.#waiting[0]; head; head = this.#waiting[0]) {
      if (this.#taken > 0 && this.#taken + head.calls > this.#size) return;
      this.#taken += head.calls;
      this.#waiting.shift()?.go();
    }
  }
}

/** Holds many calls at once, and sees how many get as far as their hold. One operation alone never needs much room. */
export async function measureRoom(operations: Running[]): Promise<Room> {
  const holding = operations.filter(
    ({ plan, access }) => plan.toRun.some(({ holds }) => holds) && (access.stepHolder ?? access.sink),
  );
  if (holding.length < 2) return new Room();
  const { heldPerOperation, mostHeld, spareConnections, recovery, dwellMs } = tolerances;
  const tries = Array.from({ length: Math.min(heldPerOperation * holding.length, mostHeld) }, (_, at) => {
    const { plan, access } = holding[at % holding.length] as Running;
    const trial = new Trial(access.history);
    return { access, trial, call: stageFor(plan, access, trial).newCall() };
  });
  await Promise.allSettled(tries.map(({ call }) => call.prepare()));

  let [through, lastAt] = [0, performance.now() + dwellMs];
  const held = tries.map(({ access, trial, call }) => {
    const hold = holdOf(access, call);
    const ended = attempt(call).finally(() => trial.end());
    void Promise.any([hold?.reached, ended]).then(() => {
      [through, lastAt] = [through + 1, performance.now()];
    });
    return { hold, ended };
  });
  await until(() => through === tries.length || performance.now() > lastAt + 3 * recovery.stallMs, tolerances.replyMs);
  const size = through === tries.length ? undefined : through - spareConnections;
  for (const { hold } of held) hold?.release();
  await Promise.allSettled(held.map(({ ended }) => ended));
  return new Room(size);
}
