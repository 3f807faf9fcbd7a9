import type { RuleResult } from "../../runner/verdict/report.ts";
import { blockerOf, type GatedReport } from "../gate.ts";
import { grouped } from "../grouped.ts";
import { nextStep } from "../next-step.ts";
import { html, type Markup } from "./markup.ts";
import { bullets, joined, prose, ruleLink } from "./parts.ts";

/** So few that "Not shown" is on the first screen too, beside a failure. */
const BESIDE_FAILURE = { reasons: 2, rules: 4 };
const ALONE = { reasons: 8, rules: 12 };

/** The untested rules, those that close the gate first. Each reason stands once, after at most `most` rules. */
function untested(report: GatedReport, most: number): Markup[] {
  const weightOf = (rule: RuleResult): number => (blockerOf(report, rule) ? 2 : Number(rule.level === "must"));
  const all = report.rules.filter(({ status }) => status === "untested").sort((a, b) => weightOf(b) - weightOf(a));
  return grouped(all, ({ reason = "" }) => reason).map(([reason, rules]) => {
    const links = rules.map((rule) => html`${ruleLink(rule)}${rule.level === "should" && " (should)"}`);
    const [shown, more] = [links.slice(0, most), links.slice(most)];
    return html`${joined(shown)}${more.length > 0 && ` and ${more.length} more`}: ${prose(reason)}`;
  });
}

/** What the verdict says nothing about. */
export function gaps(report: GatedReport, isBesideFailure: boolean): Markup {
  const { notShown = [] } = report;
  const next = nextStep(report);
  const most = isBesideFailure ? BESIDE_FAILURE : ALONE;
  return html`<h2>Not tested</h2>${bullets(untested(report, most.rules), most.reasons) || html`<p>Every rule that applies was tested.</p>`}
${notShown.length > 0 && html`<h2>Not shown</h2>${bullets(notShown.map((line) => prose(line)))}`}
${next && html`<p><strong>Next:</strong> ${prose(next)}</p>`}`;
}
