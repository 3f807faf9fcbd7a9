import type { JsonObject } from "../../base/json.ts";
import { describeSeconds } from "../../base/time.ts";
import { tolerances } from "../../runner/config/tolerances.ts";
import type { Diagnosis } from "../../runner/drill/audit.ts";
import type { Drill, DrillStage } from "../../runner/drill/drill.ts";
import { paymentsOf } from "../../runner/drill/ledger.ts";
import type { Payout } from "../../runner/drill/provider.ts";
import { Untested } from "../../runner/scenario/endings.ts";
import { blackout, HOUR, outage } from "./outage.ts";

/** More than a page of payments that have nothing wrong with them. */
function fillList({ payBehindItsBack }: DrillStage, name: string): void {
  for (let n = 0; n < 120; n++) {
    payBehindItsBack({
      id: `${name}-${n}`,
      supplier: `drill-regular-${n % 7}`,
      invoice: `${name}-inv-${n}`,
      amount: 5000,
      currency: "GBP",
    });
  }
}

/** Has the client pay four payouts, and pays three of them again behind its back. It returns those, by how they were paid. */
async function payThreeAgain(stage: DrillStage): Promise<Record<string, Payout>> {
  const { provider, client, newPayouts, payBehindItsBack } = stage;
  fillList(stage, "older");
  const ours = newPayouts(4) as [Payout, Payout, Payout, Payout];
  const [sameReference, twoReferences, thrice, innocent] = ours;
  await client.run("send", ours);
  if (!ours.every((payout) => paymentsOf(provider, payout).length === 1)) {
    throw new Untested("`send` did not pay four plain payouts once each, so there were no books to check.");
  }
  payBehindItsBack(thrice);
  fillList(stage, "newer");
  // Two suppliers may use one invoice number, and one supplier may be paid one amount for two invoices.
  const lookalikes = [
    { ...innocent, id: "lookalike-1", supplier: "drill-other-supplier" },
    { ...innocent, id: "lookalike-2", invoice: `${innocent.invoice}-b` },
  ];
  for (const payout of [sameReference, thrice, { ...twoReferences, id: `${twoReferences.id}-again` }, ...lookalikes])
    payBehindItsBack(payout);
  return { "under one reference": sameReference, "under two references": twoReferences, "three times": thrice };
}

const invoiceOf = ({ supplier, invoice }: { supplier?: unknown; invoice?: unknown }): string =>
  `${supplier} ${invoice}`;

const reconcile: Drill = {
  rule: "client.reconcile",
  title: "three invoices are paid more than once, in a list of three pages",
  ignoresLedger: true,
  async run(stage) {
    const { client, check } = stage;
    const paidAgain = await payThreeAgain(stage);
    const printed = await client.run("reconcile");
    const flagged = new Set(printed.filter((line) => "supplier" in line && "invoice" in line).map(invoiceOf));
    for (const [how, payout] of Object.entries(paidAgain)) {
      check(flagged.delete(invoiceOf(payout)), `a line for ${invoiceOf(payout)}, paid ${how}`, "no such line", [
        payout,
      ]);
    }
    check(
      flagged.size === 0,
      "no other invoice is flagged",
      `also flagged: ${[...flagged].slice(0, 5).join(", ")}`,
      [],
      {
        cost: "A supplier is asked to give back money that it was owed.",
        cause: "Payments are grouped by something other than supplier and invoice, or one is counted twice.",
      },
    );
  },
};

const ageDiagnosis = (shown: unknown): Diagnosis =>
  typeof shown === "number"
    ? { restsOnClock: true }
    : { traits: ["unpaid"], cause: "An unfinished payout is missing from the queue, or has no age there." };

function checkAges({ provider, check }: DrillStage, queue: JsonObject[], done: Payout, unfinished: Payout[]): void {
  const ages = new Map(queue.map(({ id, ageSeconds }) => [id, ageSeconds]));
  check(!ages.has(done.id), `no line for ${done.id}, which is paid`, "it is in the queue", [done], {
    cause: "A payout stays in the queue after it is paid.",
  });
  const attempted = unfinished.flatMap((payout) => provider.attempts(payout).slice(0, 1));
  for (const { payout, at } of attempted) {
    const [real, shown] = [(provider.now() - at) / 1000, ages.get(payout?.id)];
    const isRight = typeof shown === "number" && Math.abs(shown - real) <= tolerances.ageSeconds;
    const seen =
      typeof shown === "number"
        ? `an age of ${describeSeconds(shown)}`
        : "no line with its id and a number for ageSeconds";
    check(isRight, `${payout?.id} is ${describeSeconds(real)} old`, seen, [payout as Payout], ageDiagnosis(shown));
  }
  if (attempted.length === 0) throw new Untested("`send` posted nothing, so no payout has a first attempt.");
}

const age: Drill = {
  rule: "client.age",
  title: "the queue is shown at 7 h, with payouts first attempted at 0 h and at 5 h, and a failed replay at 3 h",
  ignoresLedger: true,
  needsClock: "moved",
  async run(stage) {
    const { provider, client, newPayouts } = stage;
    const [done, older, newer] = newPayouts(3) as [Payout, Payout, Payout];
    await client.run("send", [done]);
    outage(stage, []);
    await client.run("send", [older]);
    blackout(stage);
    provider.jumpTo(3 * HOUR);
    await client.tryTo("replay");
    outage(stage, []);
    provider.jumpTo(5 * HOUR);
    await client.run("send", [newer]);
    provider.jumpTo(7 * HOUR);

    checkAges(stage, await client.run("queue"), done, [older, newer]);
  },
};

export const bookDrills: Drill[] = [reconcile, age];
