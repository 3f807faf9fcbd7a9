import { bodyFaults } from "./body.ts";
import { carrierFaults } from "./carrier.ts";
import { durableFaults } from "./durable.ts";
import { expiryFaults } from "./expiry.ts";
import type { Fault } from "./fault.ts";
import { flightFaults } from "./flight.ts";
import { keyFaults } from "./key.ts";
import { limitFaults } from "./limit.ts";
import { recoveryFaults } from "./recovery.ts";
import { replayFaults } from "./replay.ts";
import { scopeFaults } from "./scope.ts";
import { sendFaults } from "./send.ts";

export const faults: Fault[] = [
  ...sendFaults,
  ...carrierFaults,
  ...replayFaults,
  ...bodyFaults,
  ...flightFaults,
  ...expiryFaults,
  ...scopeFaults,
  ...limitFaults,
  ...keyFaults,
  ...durableFaults,
  ...recoveryFaults,
];
