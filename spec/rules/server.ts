import { bodyRules } from "./body.ts";
import { carrierRules } from "./carrier.ts";
import { durableRules } from "./durable.ts";
import { expiryRules } from "./expiry.ts";
import { flightRules } from "./flight.ts";
import { forwardRules } from "./forward.ts";
import { keyRules } from "./key.ts";
import { limitRules } from "./limit.ts";
import { recoveryRules } from "./recovery.ts";
import { replayRules } from "./replay.ts";
import { scopeRules } from "./scope.ts";
import { sendRules } from "./send.ts";

/** The catalogue of rules for servers, in the order of every report. */
export const serverRules = [
  ...sendRules,
  ...carrierRules,
  ...replayRules,
  ...bodyRules,
  ...flightRules,
  ...expiryRules,
  ...scopeRules,
  ...limitRules,
  ...keyRules,
  ...durableRules,
  ...recoveryRules,
  ...forwardRules,
];
