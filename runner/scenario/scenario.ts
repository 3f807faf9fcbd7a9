import type { Need } from "../../spec/needs.ts";
import type { RuleId } from "../../spec/rules/all.ts";
import type { Planted } from "../target/planted.ts";
import type { Plan } from "./plan.ts";
import type { Stage } from "./stage.ts";

/** What a scenario may need to have alone, each with what the scenario is then given on top of its stage. */
export interface Alone {
  /** Every other key has been used by then. */
  keys: { planted?: Planted };
  /** No other call reaches the sink meanwhile. */
  sink: unknown;
  process: {
    /** Kills the target, and resolves once it serves again. It returns whether the target was seen down. */
    restart(): Promise<boolean>;
  };
  dependencies: {
    /** Breaks calls at each of their steps, as far as this rule is about that. The verdict reads what became of them. */
    explore(rule: RuleId): Promise<void>;
  };
  clock: {
    clock: {
      /** Resolves once the target's clock has been moved by this many seconds in all. */
      reach(seconds: number): Promise<unknown>;
      /** The hook has answered with a time that moved as it was told to. */
      readonly wasSeenToMove: boolean;
      /** Records that the target itself showed the new time. */
      sawItWork(): void;
      /** What else can make a key seem never to expire, given how the clock is moved. */
      readonly caveat?: string;
    };
  };
  "rate limit": {
    limit: {
      /** The app whose limit may be used up. */
      app: number;
      stated?: { requests: number; seconds: number };
      /** How many requests the run has made. */
      used(): number;
      /** Keeps the app's other calls back. */
      rest(ms: number): void;
    };
  };
}

export type Resource = keyof Alone;
export type StageWith<Own extends Resource> = Stage & Alone[Own];

interface Described {
  rule: RuleId;
  title: string;
  /** On top of the rule's own needs; for an extra, in place of them. */
  needs?: Need[];
  /** It lasts about as long as the longest hold, so it starts first. */
  isSlow?: boolean;
  /** It holds one call for seconds, and makes no other for most of that time. */
  isLongHold?: boolean;
  /** It can fail its rule, but the rule may pass without it. */
  isExtra?: boolean;
  /** For an extra: once it can be run, the rule no longer passes without it. */
  isNeededIfRun?: boolean;
  /** It prepares the target for another scenario, and checks nothing. */
  isSetUp?: boolean;
  /** Whether it belongs in this run at all. */
  when?(plan: Plan): boolean;
  /** If one of these fails, a failure of this one says nothing new. */
  standsOn?: Scenario[];
  /** About how many real sends it causes on a correct target; 1 if left out. */
  sends?: number | ((plan: Plan) => number);
}

type Having<Own> = Own extends Resource ? { alone: Own; run(stage: StageWith<Own>): Promise<unknown> } : never;

/** Scenarios run side by side, but for those that declare what they need `alone`. */
export type Scenario = Described & ({ alone?: undefined; run(stage: Stage): Promise<unknown> } | Having<Resource>);
