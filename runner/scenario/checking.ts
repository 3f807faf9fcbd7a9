import type { Contract } from "../../spec/contract.ts";
import type { Signs } from "./signs.ts";
import type { OwnEvent } from "./trial.ts";

/** What checks go by, and where they record what they find. */
export interface Checking {
  contract: Contract;
  signs: Signs;
  isCounted: boolean;
  record(event: OwnEvent): void;
}
