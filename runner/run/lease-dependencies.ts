import { setImmediate as nextTurn, setTimeout as sleep } from "node:timers/promises";
import { COUNT_SATURATED } from "../../spec/needs.ts";
import type { RuleId } from "../../spec/rules/all.ts";
import { tolerances } from "../config/tolerances.ts";
import { nameOfBreak } from "../history/breaks.ts";
import { only } from "../history/events.ts";
import { breaksFor } from "../recovery/choose.ts";
import { explore, type Surveyed } from "../recovery/explore.ts";
import type { Site } from "../recovery/site.ts";
import { Stock } from "../recovery/stock.ts";
import { survey } from "../recovery/survey.ts";
import { Tracer } from "../recovery/tracer.ts";
import type { Tested } from "../scenario/access.ts";
import type { Call } from "../scenario/call.ts";
import { Untested } from "../scenario/endings.ts";
import { settleMsAfter } from "../scenario/sends.ts";
import { stageFor } from "../scenario/stage.ts";
import { Trial } from "../scenario/trial.ts";
import type { Shared } from "./shared.ts";

function siteOf(
  { plan, access }: Tested,
  { deployment, clock }: Shared,
  tracer: Tracer,
  trial: Trial,
  lagMs: number,
): Site {
  const { relays, restart, revive } = deployment;
  const stage = stageFor(plan, access, trial);
  const stock = new Stock(access.preparer.isIdle ? undefined : () => stage.newCall(), tracer, settleMsAfter(lagMs));
  const newCall = (): Promise<Call> => stock.fill(1).then(() => stage.newCall({ marker: stock.take() }));
  return { plan, access, relays, tracer, newCall, stock, restart, revive, clock };
}

async function surveyed(site: Site, rules: RuleId[]): Promise<Surveyed> {
  const { plan, access } = site;
  if (access.learnt.isCountBlind) throw new Untested(COUNT_SATURATED);
  const found = await survey(site);
  const takesAnyBody = found.otherBody === "replayed" || found.otherBody === "sent";
  access.history.add({
    type: "steps",
    steps: found.steps,
    total: found.total,
    takesAnyBody,
    isSynchronous: found.afterMs === 0,
  });
  const breaks = breaksFor(found.steps, rules, plan, access.sink?.indeterminateStatuses);
  if (plan.onlyBreak && breaks.length === 0) {
    const names = new Set(breaksFor(found.steps, [], { ...plan, onlyBreak: undefined }).map(nameOfBreak));
    const message = `--break ${plan.onlyBreak} fits no step of this target. Choose one of ${[...names].join(", ")}.`;
    access.history.add({ type: "no-such-break", message });
  }
  return { site, survey: found, breaks };
}

/** A worker first gets to end its last job. It is then watched for as long as a job lasts, so no timer passes for a step. */
async function watchIdle(tracer: Tracer, { history }: Shared, lagMs: number): Promise<void> {
  const sentAt = only("delivery", history.events).at(-1)?.at;
  const ackMs = lagMs > 0 && sentAt ? tolerances.recovery.ackMs : 0;
  await sleep(Math.max(0, (sentAt ?? 0) + ackMs - performance.now()));
  await tracer.learnIdle(sleep(lagMs + ackMs + tolerances.lagMarginMs));
}

/** Returns, for each operation whose steps could not be found, why not. The others are explored all the same. */
async function exploreAll(wanted: Map<Tested, RuleId[]>, shared: Shared): Promise<Map<Tested, unknown>> {
  const { relays, sink } = shared.deployment;
  const lagMs = Math.max(...[...wanted.keys()].map(({ access }) => access.learnt.lagMs));
  const [tracer, trials, ready, errors] = [new Tracer(relays, sink), [] as Trial[], [] as Surveyed[], new Map()];
  try {
    if (relays.length > 0) await watchIdle(tracer, shared, lagMs);
    for (const [operation, rules] of wanted) {
      const trial = new Trial(operation.access.history);
      trials.push(trial);
      await surveyed(siteOf(operation, shared, tracer, trial, lagMs), rules).then(
        (one) => ready.push(one),
        (error) => errors.set(operation, error),
      );
    }
    await explore(ready);
    return errors;
  } finally {
    tracer.close();
    for (const trial of trials) trial.end();
  }
}

/** Gives the scenarios of one turn a single exploration, which starts once all of them have asked for it. */
export function sharedExploration(shared: Shared): (operation: Tested, rule: RuleId) => Promise<void> {
  const wanted = new Map<Tested, RuleId[]>();
  let running: Promise<Map<Tested, unknown>> | undefined;
  return async (operation, rule) => {
    wanted.set(operation, [...(wanted.get(operation) ?? []), rule]);
    running ??= nextTurn().then(() => exploreAll(wanted, shared));
    const errors = await running;
    if (errors.has(operation)) throw errors.get(operation);
  };
}
