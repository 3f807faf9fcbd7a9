import type { Scenario } from "../../runner/scenario/scenario.ts";
import { bodyScenarios } from "./body.ts";
import { carrierScenarios } from "./carrier.ts";
import { durableScenarios } from "./durable.ts";
import { endpointScenarios } from "./endpoint.ts";
import { eventAfterOtherType } from "./event.ts";
import { evictionScenarios } from "./eviction.ts";
import { expiryScenarios } from "./expiry.ts";
import { failedSendScenarios } from "./failed-send.ts";
import { flightScenarios } from "./flight.ts";
import { cleanFlightScenarios } from "./flight-clean.ts";
import { keyScenarios } from "./key.ts";
import { oversizeKey } from "./key-oversize.ts";
import { keyTwinScenarios } from "./key-twins.ts";
import { largeScenarios } from "./large.ts";
import { limitScenarios } from "./limit.ts";
import { sequences } from "./model.ts";
import { plantedScenarios } from "./planted.ts";
import { recoveryScenarios } from "./recovery.ts";
import { replayScenarios } from "./replay.ts";
import { otherHeaders } from "./replay-headers.ts";
import { scopeScenarios } from "./scope.ts";
import { sendScenarios } from "./send.ts";
import { xuloScenarios } from "./xulo.ts";

export const serverScenarios: Scenario[] = [
  ...sendScenarios,
  ...failedSendScenarios,
  ...carrierScenarios,
  ...replayScenarios,
  otherHeaders,
  ...xuloScenarios,
  sequences,
  ...bodyScenarios,
  ...largeScenarios,
  ...flightScenarios,
  ...cleanFlightScenarios,
  ...expiryScenarios,
  ...evictionScenarios,
  ...plantedScenarios,
  ...scopeScenarios,
  ...endpointScenarios,
  eventAfterOtherType,
  ...limitScenarios,
  ...keyScenarios,
  ...keyTwinScenarios,
  oversizeKey,
  ...durableScenarios,
  ...recoveryScenarios,
];
