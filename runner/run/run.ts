import pLimit from "p-limit";
import { Problem } from "../../base/problem.ts";
import { inOperation } from "../config/operations.ts";
import type { Settings } from "../config/settings.ts";
import { tolerances } from "../config/tolerances.ts";
import { only, type RunEvent } from "../history/events.ts";
import { History } from "../history/history.ts";
import { Link } from "../http/link.ts";
import { findHolder } from "../recovery/step-hold.ts";
import type { Access } from "../scenario/access.ts";
import { NotPrepared } from "../scenario/endings.ts";
import { Patience } from "../scenario/patience.ts";
import { Preparer } from "../scenario/preparer.ts";
import { Clock } from "../target/clock.ts";
import type { Deployment } from "../target/deployment.ts";
import type { Planted } from "../target/planted.ts";
import { createKeyError } from "../target/sink-errors.ts";
import { recorderOf } from "../verdict/record.ts";
import { calibrate, nothingLearnt, Silence } from "./calibrate.ts";
import { countThrough, learnCounts } from "./learn-counts.ts";
import { othersFor } from "./others.ts";
import type { RunPlan } from "./plan.ts";
import { measureRoom } from "./room.ts";
import { type Progress, Schedule } from "./schedule.ts";
import type { Running, Shared } from "./shared.ts";
import { withStage } from "./with-stage.ts";

/** One operation, before any call is made. */
export interface Planned {
  settings: Settings;
  plan: RunPlan;
  planted?: Planted;
}

export interface Run {
  operations: Planned[];
  /** Some of the config's operations are left out, and a dependency may be theirs alone. */
  isPart: boolean;
  seed: number;
  onProgress(progress: Progress): void;
}

function accessTo({ settings, plan }: Planned, shared: Shared, seed: number): Access {
  const [{ link, deployment }, history] = [shared, shared.history.branch()];
  const [{ urls }, sink] = [deployment, plan.has("sink") ? deployment.sink : undefined];
  const [preparer, effects] = [new Preparer(settings, link, sink), plan.has("count") && deployment.effectsOf(settings)];
  const count = effects ? countThrough(effects, preparer) : sink && ((marker: string) => sink.tally.count(marker));
  history.add(plan.event);
  const patience = new Patience(settings.contract);
  return {
    settings,
    history,
    urls,
    sink,
    link,
    count,
    isCountedByEffects: Boolean(effects),
    preparer,
    patience,
    seed,
    learnt: nothingLearnt(settings),
  };
}

/** Makes each operation's opening calls, and finds where its calls can be held. */
async function open(operations: Running[], { deployment }: Shared, isPart: boolean): Promise<void> {
  const unsent = new Map<Running, string>();
  for (const one of operations.filter(({ access }) => !access.preparer.isIdle)) {
    const effects = deployment.effectsOf(one.access.settings);
    const call = await withStage(one, ({ newCall }) =>
      learnCounts(one.access, newCall, effects, deployment.isStarting),
    );
    unsent.set(one, call.marker);
  }
  const limit = pLimit(tolerances.openingOperations);
  const errors: unknown[] = [];
  await limit.map(operations, async (one) => {
    if (errors.length > 0) return;
    try {
      one.access = { ...one.access, learnt: await calibrate(one, deployment, unsent.get(one)) };
    } catch (error) {
      errors.push(inOperation(one.plan.name, error));
    }
  });
  // A target that passes a relay by may keep its records elsewhere too, which explains a count of none.
  if (!isPart && (errors.length === 0 || (errors[0] instanceof Silence && operations.length === 1)))
    deployment.checkUsed();
  if (errors.length > 0) throw errors[0];

  await limit.map(operations, async (one) => {
    const relays = one.plan.toRun.some(({ holds }) => holds) ? deployment.relays : [];
    const stepHolder = await withStage(one, ({ newCall }) => findHolder(one.access, relays, newCall));
    one.access = { ...one.access, stepHolder };
  });
}

/** Returns a line for the sink's first 400, which explains an opening call that failed or sent nothing. */
function describeKeyErrors(events: readonly RunEvent[]): string[] {
  const errors = only("delivery", events).flatMap(({ route, keyCheck }) => {
    const error = createKeyError(keyCheck);
    return error?.status === 400 ? [`The sink answered ${route} with 400, as a provider does: ${error.message}`] : [];
  });
  return errors.slice(0, 1);
}

/** Tests a running target, and returns all that happened to each operation. */
export async function testTarget(run: Run, deployment: Deployment): Promise<(readonly RunEvent[])[]> {
  const { http, callers, sink, advance } = deployment;
  const history = new History();
  const shared = { deployment, history, link: new Link(http, callers), clock: advance && new Clock(advance, history) };
  const operations = run.operations.map((one): Running => {
    const access = accessTo(one, shared, Math.abs(run.seed));
    return { ...one, access, record: recorderOf(access.history.events) };
  });
  const sinkConfig = run.operations[0]?.settings.config.sink;
  sink?.open(history, typeof sinkConfig === "object" ? sinkConfig : {});
  await open(operations, shared, run.isPart).catch((error) => {
    // A step that cannot be made before any scenario has run leaves nothing to judge.
    const isOurs = error instanceof Problem || error instanceof NotPrepared;
    throw isOurs
      ? new Problem([error.message, ...describeKeyErrors(history.events), ...deployment.clues()].join("\n"))
      : error;
  });
  for (const one of operations) {
    one.access = { ...one.access, others: othersFor(one, operations, ({ plan }) => plan.operation) };
  }
  await new Schedule(operations, shared, await measureRoom(operations), run.onProgress).run();
  return operations.map(({ access }) => [...access.history.events]);
}
