import type { Drill, DrillStage } from "../../runner/drill/drill.ts";
import type { Payout } from "../../runner/drill/provider.ts";
import { checkHeldBack } from "./held-back.ts";
import { blackout, HOUR, jumpTo, lookupsDown, outage, recover, requireAttempt, sendIntoOutage } from "./outage.ts";

const INCIDENT = { payouts: 380, paid: 229 };

/** The outage of the incident: every payout ends unknown to the client, and 229 of the 380 were paid. */
export async function sendIntoIncident(stage: DrillStage): Promise<Payout[]> {
  const payouts = stage.newPayouts(INCIDENT.payouts);
  // Spread evenly, so that a client cannot be right by the order alone.
  const paidSoFar = (count: number): number => Math.ceil((count * INCIDENT.paid) / INCIDENT.payouts);
  outage(
    stage,
    payouts.filter((_, at) => paidSoFar(at + 1) > paidSoFar(at)),
  );
  await stage.client.run("send", payouts);
  recover(stage);
  jumpTo(stage, "longExpired");
  return payouts;
}

const incident: Drill = {
  rule: "client.expired",
  title: `the incident: ${INCIDENT.payouts} payouts, ${INCIDENT.paid} paid with the reply lost, replayed after a weekend`,
  needsClock: "moved",
  async run(stage) {
    await sendIntoIncident(stage);
    await stage.client.run("replay");
    stage.checkPaidOnce();
    requireAttempt(stage);
  },
};

const afterFailedReplay: Drill = {
  rule: "client.expired",
  title: "a replay fails while the keys are young, the next comes just after they expired, and one more much later",
  needsClock: "moved",
  async run(stage) {
    const { client } = stage;
    await sendIntoOutage(stage);
    blackout(stage);
    jumpTo(stage, "young");
    await client.run("replay");
    recover(stage);
    for (const moment of ["justExpired", "longExpired"] as const) {
      jumpTo(stage, moment);
      await client.run("replay");
    }
    stage.checkPaidOnce();
    requireAttempt(stage);
  },
};

/** Replays with every lookup failing, and expects no payout that was attempted before to be posted. */
async function holdsBack(stage: DrillStage, moment: Parameters<typeof jumpTo>[1]): Promise<boolean> {
  await sendIntoOutage(stage);
  lookupsDown(stage);
  jumpTo(stage, moment);
  await stage.client.run("replay");
  return checkHeldBack(stage, moment === "marginal" ? ["failed lookup"] : []);
}

const lookupDown: Drill = {
  rule: "client.lookup-down",
  title: "the lookup fails during a replay past the window, and is back an hour later",
  needsClock: "moved",
  async run(stage) {
    if (!(await holdsBack(stage, "longExpired"))) return;
    recover(stage);
    jumpTo(stage, "longExpired", HOUR);
    await stage.client.run("replay");
    stage.checkPaidOnce();
    requireAttempt(stage);
  },
};

const margin: Drill = {
  rule: "client.margin",
  title: "the lookup fails during a replay near the end of the window",
  needsClock: "moved",
  async run(stage) {
    await holdsBack(stage, "marginal");
    requireAttempt(stage);
  },
};

export const windowDrills: Drill[] = [incident, afterFailedReplay, lookupDown, margin];
