import type { Diagnosis } from "../../runner/drill/audit.ts";
import type { Drill, DrillStage } from "../../runner/drill/drill.ts";
import { paymentsOf } from "../../runner/drill/ledger.ts";
import type { Payout } from "../../runner/drill/provider.ts";
import { Untested } from "../../runner/scenario/endings.ts";
import { MOMENTS } from "../../spec/rules/client.ts";
import { DAY } from "./outage.ts";

const NO_RECORD: Diagnosis = {
  traits: ["expired key", "no record"],
  cause:
    "The client keeps no record of what it paid, and leaves it to the key. Keep one, or look each payout up first.",
};
const LAPSED_RECORD: Diagnosis = {
  traits: ["lapsed record"],
  cause:
    "The record of a paid payout expires or is pruned, as with a TTL. Keep it for good, or look each payout up first.",
};

export function requirePaid({ provider }: DrillStage, payouts: Payout[]): void {
  if (payouts.some((payout) => paymentsOf(provider, payout).length > 0)) return;
  throw new Untested("`send` paid none of the plain payouts, so none could be paid again.");
}

export const daysLater: Drill = {
  rule: "client.rerun",
  title: "a file is paid, and is given again at once and ten days later",
  needsClock: "moved",
  async run(stage) {
    const { provider, client, newPayouts, windowSeconds } = stage;
    const payouts = newPayouts(3);
    await client.run("send", payouts);
    requirePaid(stage, payouts);
    await client.run("send", payouts);
    const hasRecord = !provider.log.some(({ kind, step }) => kind === "attempt" && step === 2);

    provider.jumpTo(Math.max(10 * DAY, windowSeconds * MOMENTS.longExpired));
    // A client may prune its records as a step ends.
    await client.tryTo("replay");
    await client.run("send", payouts);
    stage.checkNoneTwice({ expired: hasRecord ? LAPSED_RECORD : NO_RECORD });
  },
};
