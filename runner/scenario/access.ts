import type { CarrierName } from "../../spec/carriers.ts";
import type { Settings } from "../config/settings.ts";
import type { History } from "../history/history.ts";
import type { Link } from "../http/link.ts";
import type { Count } from "../target/effects.ts";
import type { Hold } from "../target/hold.ts";
import type { Sink } from "../target/sink.ts";
import type { Call, Reply } from "./call.ts";
import type { Patience } from "./patience.ts";
import type { Plan } from "./plan.ts";
import type { Preparer } from "./preparer.ts";
import type { Signs } from "./signs.ts";

/** What the opening calls showed about the target. */
export interface Learnt {
  signs: Signs;
  /** The carriers whose keys were honoured, or all of them if none was. */
  carriers: CarrierName[];
  /** `effects` gave one for two sends of one content, so it might not show a second send. */
  isCountBlind?: boolean;
  /** The API refuses a used reference by itself, as the config says or as a second call on one resource showed. */
  isUnique: boolean;
  /** The quickest and the slowest of the opening calls. */
  roundTripMs: number;
  slowestMs: number;
  /** How long after its reply the control call was delivered. */
  lagMs: number;
  /** The run's first key, which is left alone until the run ends. */
  oldest?: Reply;
}

/** Holds a call at a step of a dependency, for a target that the sink cannot hold. */
export interface StepHolder {
  hold(call: Call): Hold;
  /** Every other call waits meanwhile, so a long hold would show no more than a short one. */
  isShared: boolean;
}

/** What a stage is made from. No scenario sees it. */
export interface Access {
  readonly settings: Settings;
  readonly history: History;
  readonly link: Link;
  readonly urls: [string, ...string[]];
  readonly sink?: Sink;
  readonly stepHolder?: StepHolder;
  readonly count?: Count;
  /** `count` comes from `effects`, and not from the sink. */
  readonly isCountedByEffects: boolean;
  readonly preparer: Preparer;
  readonly patience: Patience;
  readonly learnt: Readonly<Learnt>;
  readonly seed: number;
  /** The run's operations that one key is also sent to. */
  readonly others?: Tested[];
}

/** One operation of a run. */
export interface Tested {
  plan: Plan;
  access: Access;
}
