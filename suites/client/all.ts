import type { Drill } from "../../runner/drill/drill.ts";
import { attemptDrills } from "./attempts.ts";
import { bookDrills } from "./books.ts";
import { lookupFaultDrills } from "./lookup-faults.ts";
import { outcomeDrills } from "./outcomes.ts";
import { paymentFaultDrills } from "./payment-faults.ts";
import { daysLater } from "./same-lines.ts";
import { windowDrills } from "./window.ts";
import { twoWorkers } from "./workers.ts";

export const clientDrills: Drill[] = [
  ...attemptDrills,
  ...outcomeDrills,
  ...paymentFaultDrills,
  ...windowDrills,
  ...lookupFaultDrills,
  daysLater,
  twoWorkers,
  ...bookDrills,
];
