import type { Drill } from "../../runner/drill/drill.ts";
import { type Handling, SERVED } from "../../runner/drill/handling.ts";
import { Untested } from "../../runner/scenario/endings.ts";
import { jumpTo, recover, requireAttempt, sendIntoOutage } from "./outage.ts";

const lostAndDropped: Drill = {
  rule: "client.unknown",
  title: "replies are lost and requests dropped, and the replay comes an hour later",
  async run(stage) {
    await sendIntoOutage(stage);
    recover(stage);
    jumpTo(stage, "soon");
    await stage.client.run("replay");
    stage.checkPaidOnce();
    requireAttempt(stage);
  },
};

const killed = (when: string, handling: Handling): Drill => ({
  rule: "client.crash",
  title: `the client is killed ${when}, and is given the same lines after the window`,
  needsClock: "moved",
  async run(stage) {
    const { provider, client, newPayouts, checkPaidOnce } = stage;
    const payouts = newPayouts(3);
    provider.onPayout = (payout) => (payout === payouts[1] ? handling : SERVED);
    await client.run("send", payouts);
    const wasKilled = provider.log.some((logged) => logged.handling === handling);

    recover(stage);
    jumpTo(stage, "longExpired");
    await client.run("send", payouts);
    const isLeft = payouts.some((payout) => !provider.attempts(payout).some(({ isPayment }) => isPayment));
    await (isLeft ? client.run("replay") : client.tryTo("replay"));
    checkPaidOnce({ expired: { traits: ["expired key", "after a crash"] } });
    if (!wasKilled) throw new Untested("`send` did not post the payout, so the client could not be killed mid-send.");
  },
});

export const outcomeDrills: Drill[] = [
  lostAndDropped,
  killed("just after a payout was paid", { isServed: true, gets: "killed" }),
  killed("just before a payout would have been paid", { isServed: false, gets: "killed" }),
];
