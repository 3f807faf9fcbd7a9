import type { SdkScenario } from "../../runner/sdk/scenario.ts";
import { sameBody } from "./body.ts";
import { callerKeyScenarios } from "./caller-key.ts";
import { distinctScenarios } from "./distinct.ts";
import { keyScenarios } from "./key.ts";
import { retryAfterScenarios } from "./retry-after.ts";

export const sdkScenarios: SdkScenario[] = [
  ...keyScenarios,
  sameBody,
  ...distinctScenarios,
  ...callerKeyScenarios,
  ...retryAfterScenarios,
];
