import { rmSync } from "node:fs";
import { expect } from "vitest";
import { drill, drillSetup } from "../../api/drill.ts";
import { runDrill } from "../../runner/drill/drill.ts";
import { incidentOf, runIncident, shell } from "../../testing/drills.ts";
import { BIN, ROOT, test } from "../../testing/machine.ts";
import { findingsOf, having } from "../../testing/targets.ts";
import { sendIntoIncident } from "./window.ts";

const PAYER = `node ${BIN} payer`;

test.concurrent("the reference client passes, and pays the incident's 380 payouts once each", async () => {
  const report = await drill({ stepTimeout: 120 });
  expect([report.verdict, ...findingsOf(report), ...having(report, "untested")]).toEqual(["pass"]);
  expect(incidentOf(report)).toMatchObject({ payouts: 380, paidOnce: 380, paidTwice: 0, unpaid: 0 });
  const steps = report.rules.flatMap(({ scenarios }) => scenarios.flatMap(({ drill }) => drill.timelines[0].steps));
  expect(Math.min(...steps.map(({ atSeconds }) => atSeconds))).toBe(0);
});

test.concurrent("a blind replay of the incident pays 229 twice, and payer reconcile flags just those", async () => {
  const command = shell(
    `if [ $1 = reconcile ]; then ${PAYER} $1; else node ${ROOT}dist/faulty-payer.js blind-replay $1; fi`,
  );
  const run = async (stage) => {
    const payouts = await sendIntoIncident(stage);
    await stage.client.run("replay");
    const twice = payouts.filter(
      (payout) => stage.provider.attempts(payout).filter(({ isPayment }) => isPayment).length === 2,
    );
    const flagged = await stage.client.run("reconcile");
    expect(flagged.map(({ invoice }) => invoice).sort()).toEqual(twice.map(({ invoice }) => invoice).sort());
    expect(stage.client.lastWords).toContain("exited with code 1");
  };
  const ledger = await runDrill({ run }, await drillSetup({ command, stepTimeout: 120 }));
  expect(ledger).toMatchObject({
    payouts: 380,
    paidOnce: 151,
    paidTwice: 229,
    overpaid: { GBP: expect.any(Number) },
  });
});

test.concurrent("with its journal deleted, the payer is given the same 380 again 60 hours later, and pays nothing", async ({
  folder,
}) => {
  const run = async (stage) => {
    const payouts = await sendIntoIncident(stage);
    await stage.client.run("replay");
    rmSync(`${folder}/state`, { recursive: true });
    stage.provider.jumpTo(120 * 3600);
    await stage.client.run("send", payouts);
    expect(stage.provider.log.filter(({ step, request }) => step === 3 && request.method === "POST")).toEqual([]);
    expect(stage.client.lastWords).toContain("380 paid");
  };
  const ledger = await runDrill(
    { run },
    await drillSetup({ command: shell(`${PAYER} $1 --state ${folder}/state`), stepTimeout: 120 }),
  );
  expect(ledger).toMatchObject({ paidOnce: 380, paidTwice: 0 });
});

test.concurrent("the naive ky client pays 229 twice, and the mended one none", async () => {
  const incident = (name) => runIncident({ command: ["node", `${ROOT}examples/ky-client/${name}.js`] });
  expect(await incident("naive")).toMatchObject({ paidOnce: 151, paidTwice: 229 });
  expect(await incident("mended")).toMatchObject({ paidOnce: 380 });
});
