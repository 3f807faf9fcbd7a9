import type { RuleResult } from "../../runner/verdict/report.ts";
import type { GatedReport } from "../gate.ts";
import { capitalised, counted, MEANINGS, tally } from "../wording.ts";
import { ledgerFigures } from "./ledger.ts";
import { html, type Markup } from "./markup.ts";
import { joined, prose, ruleLink } from "./parts.ts";

const SHOWN_RULES = 4;

type Named = Pick<RuleResult, "id" | "operation">;

function some(rules: Named[]): Markup {
  const more = rules.length - SHOWN_RULES;
  return html`${joined(rules.slice(0, SHOWN_RULES).map((rule) => ruleLink(rule)))}${more > 0 && ` and ${more} more`}`;
}

/** Each reason for the exit code, with the rules that it holds for. */
function reasonsOf({ gate: { blockers, known }, rules, verdict }: GatedReport): Markup[] {
  const closing = [...new Set(blockers.map(({ why }) => why))].map((why) => {
    const own = blockers.flatMap((one) => (one.why === why ? [{ id: one.rule, operation: one.operation }] : []));
    return html`${prose(capitalised(why))}: ${some(own)}. `;
  });
  // A known failure's name has its operation in it already.
  const forgiven = known.length > 0 ? [html`Known from the baseline: ${some(known.map((id) => ({ id })))}. `] : [];
  if (closing.length > 0) return [...closing, ...forgiven];
  if (known.length > 0) return [html`No failure is new. `, ...forgiven];
  const failed = rules.filter(({ status }) => status === "fail");
  const advice = html`${counted(failed.length, "should rule")} failed, which counts only under <code>--strict</code>: ${some(failed)}.`;
  return [html`${MEANINGS[verdict]} `, ...(failed.length > 0 ? [advice] : [])];
}

/** The gate's result in a word or two, and its colour. */
function resultOf({ gate, verdict }: GatedReport): [string, string] {
  if (gate.exitCode === 1) return ["fail", "fail"];
  return gate.known.length > 0 ? ["known failures only", "partial"] : [verdict, verdict];
}

export function header(report: GatedReport): Markup {
  const { gate, verdict } = report;
  const [result, tone] = resultOf(report);
  const apart = result !== verdict && `By the must rules alone, the verdict is ${verdict}. `;
  return html`<header class="${tone}"><h1>onceproof: <span>${result}</span></h1>
<p><strong>Exit code ${gate.exitCode}: the gate is ${gate.exitCode === 0 ? "open" : "closed"}.</strong> ${reasonsOf(report)}</p>
${ledgerFigures(report)}<p class="soft">${apart}${tally(report)} · ${report.target}</p></header>`;
}
