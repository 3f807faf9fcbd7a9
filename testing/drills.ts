import { drillSetup, runDrills } from "../api/drill.ts";
import { runDrill } from "../runner/drill/drill.ts";
import { judge } from "../runner/verdict/judge.ts";
import { bundled } from "../spec/bundled.ts";
import { clientDrills } from "../suites/client/all.ts";
import { ROOT } from "./machine.ts";
import { having, ruleOf } from "./targets.ts";

/** testing/drill-client.js with these habits. */
export const withHabits = (habits) => [process.execPath, `${ROOT}testing/drill-client.js`, habits];

/** Each failed rule with its likely cause. */
export const causesOf = (report) =>
  Object.fromEntries(having(report, "fail").map((id) => [id, ruleOf(report, id).advice.cause]));

/** Runs just the drills with these words in their titles, saves the history, and judges that. */
export async function judgeDrills(options, ...titles) {
  const drills = titles.map((words) => clientDrills.find(({ title }) => title.includes(words)));
  const { events, notShown } = await runDrills({ stepTimeout: 120, ...options }, drills);
  return { ...judge(JSON.parse(JSON.stringify(events)), bundled.payouts.contract), notShown };
}

/** The ledger of the incident alone. */
export const runIncident = async (options) =>
  runDrill(
    clientDrills.find(({ title }) => title.startsWith("the incident")),
    await drillSetup({ stepTimeout: 120, ...options }),
  );

export const incidentOf = (report) => ruleOf(report, "client.expired").scenarios[0].drill;

/** A client that is this shell script, with its step in $1. */
export const shell = (script) => ["sh", "-c", script, "client"];
