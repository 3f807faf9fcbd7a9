import type { RuleId } from "../../spec/rules/all.ts";
import { Absent, Untested } from "../scenario/endings.ts";
import { Trial } from "../scenario/trial.ts";
import { type Fault, unaccounted } from "./audit.ts";
import { Stopped, Unsupported } from "./client.ts";
import { drillResult, recordLog } from "./ledger.ts";
import { unroutedIn } from "./provider.ts";
import type { DrillResult } from "./result.ts";
import { type DrillStage, onStage, type Setup } from "./stage.ts";

export type { DrillStage, Setup };

export interface Drill {
  rule: RuleId;
  title: string;
  /** A correct client's back-off may outlast the step timeout here, so a stopped step is untested and not hung. */
  mayOutlastStep?: boolean;
  /** It judges what the client asks or prints, and leaves second payments to other drills. */
  ignoresLedger?: boolean;
  /** A pass needs the client's clock to have moved. Under `seen`, that must have been shown as well. */
  needsClock?: "moved" | "seen";
  /** It starts when the machine has gone quiet. */
  isLate?: boolean;
  run(stage: DrillStage): Promise<void>;
}

/** A drill that has been run, and is not yet in the history. */
export interface Performed {
  trial: Trial;
  stage: DrillStage;
  faults: Fault[];
  /** Why it could not be judged in full. */
  untested?: string;
  /** Its rule may pass without it, as when the drill throws `Absent`. */
  isOptional: boolean;
}

const SHOWN_PAYOUTS = 2;
const SEEN_CHARACTERS = 600;
const HUNG = {
  cost: "The batch stops, and the payouts after it wait for a person.",
  cause: "The step waits for something that does not come, or keeps a connection or a timer open when it is done.",
};

/** Runs a drill's steps, and returns why they could not all be run, if they could not. */
async function runSteps(
  { run, mayOutlastStep, ignoresLedger }: Omit<Drill, "rule" | "title">,
  stage: DrillStage,
): Promise<Untested | Stopped | undefined> {
  try {
    await run(stage);
    return undefined;
  } catch (error) {
    if (!(error instanceof Untested || error instanceof Stopped)) throw error;
    const isCutShort = error instanceof Stopped || error instanceof Unsupported;
    if (isCutShort && !ignoresLedger && stage.faults.length === 0) stage.checkNoneTwice();
    const isHung = error instanceof Stopped && error.isHung && !mayOutlastStep;
    stage.check(!isHung, "each step ends by itself", `it hung: ${error.message}`, [], {
      ...HUNG,
      restsOnClock: stage.provider.jumpedSeconds > 0,
    });
    return error;
  }
}

/** `at` is the drill's place in the history's plan. */
export function perform(drill: Omit<Drill, "rule" | "title">, setup: Setup, at?: number): Promise<Performed> {
  const trial = new Trial(setup.history, at);
  return onStage(setup, async (stage) => {
    const error = await runSteps(drill, stage);
    const holdExpiry = stage.provider.holds.describeExpiry();
    // A client that gets 404 for each lookup rightly holds back, and nothing else would say why.
    const unrouted = unroutedIn(stage.provider.log);
    const cause = `The client called ${unrouted}, which the provider does not have, and got 404.`;
    const own = stage.faults.map((one) => (unrouted && one.seen.startsWith("never paid") ? { ...one, cause } : one));
    const faults = [...unaccounted(stage.provider), ...own];
    return {
      trial,
      stage,
      faults,
      untested: holdExpiry ?? error?.message,
      isOptional: !holdExpiry && error instanceof Absent,
    };
  });
}

/** Puts a drill into the history, and ends its trial. */
export function record({ trial, stage, faults, untested }: Performed, { secrets, history }: Setup): DrillResult {
  const { provider, url } = stage;
  const failed = faults.flatMap(({ about }) => about);
  const shown = [...new Set(failed.length > 0 ? failed : provider.expected.slice(0, 1))].slice(0, SHOWN_PAYOUTS);
  const ids = recordLog(provider, url, history, trial);
  for (const { expected, seen, traits = [], cause, cost, harm, blamed = [] } of faults) {
    const advice = { ...(cause && { cause }), ...(cost && { cost }) };
    trial.record({
      type: "expectation",
      expected,
      seen: secrets.excerpt(seen, SEEN_CHARACTERS),
      requests: blamed.slice(0, 1).flatMap((one) => ids.get(one) ?? []),
      traits,
      harm,
      advice,
    });
  }
  const drill = drillResult(provider, shown, new Set(faults.flatMap(({ blamed = [] }) => blamed)));
  trial.record({ type: "exhibit", fields: { drill } });
  trial.end({ untested, focus: shown[0]?.id });
  return drill;
}

/** Runs one drill that is in no plan, for its ledger. */
export async function runDrill(drill: Pick<Drill, "run">, setup: Setup): Promise<DrillResult> {
  return record(await perform(drill, setup), setup);
}
