import type { Secrets } from "../../base/secrets/secrets.ts";
import type { RuleId } from "../../spec/rules/all.ts";
import { Absent, Untested } from "../scenario/endings.ts";
import type { Call } from "./calls.ts";
import type { Hide } from "./difference.ts";
import type { Played } from "./play.ts";
import type { Script } from "./script.ts";

/** What a scenario is given. Its functions may be taken out of it. */
export interface SdkStage {
  /** The calls of these scripts. Each script is played once in a run, however many scenarios ask for it. */
  play(...scripts: Script[]): Promise<Call[]>;
  fail(expected: string, seen: string, about: Call[]): void;
  note(text: string): void;
  /** Adds to what the run says that it did not try. */
  notShown(text: string): void;
  hide: Hide;
}

/** It throws `Absent` if the SDK never does what the scenario is about, and then its rule can pass without it. */
export interface SdkScenario {
  rule: RuleId;
  title: string;
  run(stage: SdkStage): Promise<void>;
}

export interface Outcome {
  scenario: SdkScenario;
  calls: Call[];
  findings: { expected: string; seen: string; about: Call[] }[];
  notes: string[];
  notShown: string[];
  untested?: string;
  isAbsent?: boolean;
}

export async function runScenario(
  scenario: SdkScenario,
  play: (script: Script) => Promise<Played>,
  secrets: Secrets,
): Promise<Outcome> {
  const outcome: Outcome = { scenario, calls: [], findings: [], notes: [], notShown: [] };
  try {
    await scenario.run({
      async play(...scripts) {
        const calls = (await Promise.all(scripts.map(play))).flatMap((played) => played.calls);
        outcome.calls = [...new Set([...outcome.calls, ...calls])];
        return calls;
      },
      fail: (expected, seen, about) => outcome.findings.push({ expected, seen, about }),
      note: (text) => outcome.notes.push(text),
      notShown: (text) => outcome.notShown.push(text),
      hide: (name, value) => secrets.hideNamed(name, value),
    });
  } catch (error) {
    if (!(error instanceof Untested)) throw error;
    Object.assign(outcome, { untested: error.message, isAbsent: error instanceof Absent });
  }
  // Whatever the scenario made of the other calls, one that was not seen whole may have broken the rule.
  const unfinished = outcome.calls.find((call) => call.unfinished)?.unfinished;
  return unfinished ? { ...outcome, notShown: [], untested: unfinished, isAbsent: false } : outcome;
}
