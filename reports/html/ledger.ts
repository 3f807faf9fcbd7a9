import type { DrillScenarioResult } from "../../runner/drill/result.ts";
import type { Report } from "../../runner/verdict/report.ts";
import { counted, describeLedger, figure, money } from "../wording.ts";
import { html, type Markup } from "./markup.ts";

/** What a client's drills cost in all, and what the largest of them did. */
export function ledgerFigures({ rules }: Report<DrillScenarioResult>): Markup | undefined {
  const drills = rules.flatMap(({ scenarios }) => scenarios.flatMap(({ drill }) => drill ?? []));
  const [largest] = drills.toSorted((a, b) => b.payouts - a.payouts);
  if (!largest) return undefined;
  const total = (field: "payouts" | "paidTwice"): number => drills.reduce((sum, drill) => sum + drill[field], 0);
  const overpaid = new Map<string, number>();
  for (const [currency, amount] of drills.flatMap((drill) => Object.entries(drill.overpaid))) {
    overpaid.set(currency, (overpaid.get(currency) ?? 0) + amount);
  }
  const sums = [...overpaid].map(([currency, amount]) => money(amount, currency));
  return html`<p class="figures"><b class="${total("paidTwice") > 0 && "fail"}">${figure(total("paidTwice"))} paid twice</b>
of ${counted(total("payouts"), "payout")} in ${counted(drills.length, "drill")}${sums.length > 0 && `: ${sums.join(", ")} too much`}.
${drills.length > 1 && `The largest drill had ${describeLedger(largest)}.`}</p>`;
}
