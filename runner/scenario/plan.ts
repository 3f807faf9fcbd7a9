import type { Addressing } from "../../spec/addressing.ts";
import type { Contract } from "../../spec/contract.ts";
import type { Need } from "../../spec/needs.ts";
import type { Operation } from "../../spec/operation.ts";

/** What is known before any call is made. */
export interface Plan {
  /** The operation's, in a config that has `operations`. */
  name?: string;
  /** The run tests an operation at another endpoint too. */
  hasOthers: boolean;
  contract: Contract;
  operation: Operation;
  addressing: Addressing;
  thorough: boolean;
  isLocal: boolean;
  isPlanted: boolean;
  /** How long a claim is to be seen to last, and the same for the longer hold of certify and --thorough. */
  holdMs: number;
  longHoldMs?: number;
  /** The one fault to cause, as `--break` names it. */
  onlyBreak?: string;
  has(need: Need): boolean;
}
