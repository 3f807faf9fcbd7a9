import type { History } from "../history/history.ts";
import type { Link } from "../http/link.ts";
import type { Tested } from "../scenario/access.ts";
import type { Clock } from "../target/clock.ts";
import type { Deployment } from "../target/deployment.ts";
import type { Planted } from "../target/planted.ts";
import type { RunRecord } from "../verdict/record.ts";
import type { RunPlan } from "./plan.ts";

/** What all the operations of a run have in common. */
export interface Shared {
  deployment: Deployment;
  link: Link;
  /** What is added here is in every operation's history. */
  history: History;
  clock?: Clock;
}

/** One operation, once its opening calls have been made. */
export interface Running extends Tested {
  /** Its history so far, sorted for look-up. */
  record(): RunRecord;
  plan: RunPlan;
  planted?: Planted;
}
