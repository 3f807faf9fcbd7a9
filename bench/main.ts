import { availableParallelism, cpus } from "node:os";
import { features } from "./features.ts";
import { operations } from "./operations.ts";
import { caught, recovery, steadyRecovery } from "./recovery.ts";
import { client, copy, full, latency, startup, urlOnly } from "./runs.ts";
import { scale } from "./scale.ts";
import { sdk } from "./sdk.ts";
import { million, throughput } from "./server.ts";
import { race, steady } from "./steady.ts";

const speed = {
  full,
  "url-only": urlOnly,
  latency,
  startup,
  copy,
  client,
  throughput,
  million,
  scale,
  recovery,
  operations,
  sdk,
  features,
};
const all = { ...speed, steady, race, caught, "steady-recovery": steadyRecovery };
const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(speed);
const unknown = names.find((name) => !(name in all));
if (unknown) throw new Error(`There is no benchmark "${unknown}". Name any of ${Object.keys(all).join(", ")}.`);

console.log(`Node ${process.versions.node}, ${availableParallelism()} cores of ${cpus()[0].model}\n`);
console.log("| What | Seen | Goal | |\n| --- | --- | --- | --- |");
for (const name of names) await all[name]();
