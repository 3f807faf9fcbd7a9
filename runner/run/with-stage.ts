import { inOperation } from "../config/operations.ts";
import { type Stage, stageFor } from "../scenario/stage.ts";
import { Trial } from "../scenario/trial.ts";
import type { Running } from "./shared.ts";

/** Runs a step that makes calls of its own. What goes wrong in it is told with the operation's name. */
export async function withStage<T>({ plan, access }: Running, step: (stage: Stage) => Promise<T>): Promise<T> {
  const trial = new Trial(access.history);
  return step(stageFor(plan, access, trial))
    .catch((error) => Promise.reject(inOperation(plan.name, error)))
    .finally(() => trial.end());
}
