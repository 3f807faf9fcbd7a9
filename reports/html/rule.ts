import { nameOf, type RuleResult } from "../../runner/verdict/report.ts";
import { scenariosByHarm } from "../failures.ts";
import { blockerOf, type GatedReport } from "../gate.ts";
import { subjectOf } from "../wording.ts";
import { html, type Markup } from "./markup.ts";
import { badge, command, prose, selfLink, terms } from "./parts.ts";
import { failedScenario, otherScenario } from "./scenario.ts";

/** What a rule means for the gate, where its status does not say so. */
export function standingOf(report: GatedReport, rule: RuleResult): string | undefined {
  const why = blockerOf(report, rule);
  if (why) return rule.status === "fail" ? "closes the gate" : `closes the gate: ${why}`;
  if (rule.status !== "fail") return undefined;
  return report.gate.known.includes(nameOf(rule)) ? "known from the baseline" : "closes the gate only under --strict";
}

function adviceOf({ advice }: RuleResult, statement: Markup): Markup {
  const rule: [string, Markup] = ["Rule", statement];
  if (!advice) return terms([rule]);
  const { cause, cost, rerun } = advice;
  return terms([["Likely cause", prose(cause)], ["In production", prose(cost)], rule, ["Rerun", command(rerun)]]);
}

/** A rule with all its scenarios. One that failed is open, and starts with its worst failure. */
export function rule(report: GatedReport, result: RuleResult): Markup {
  const { level, status, reason } = result;
  const [id, standing, hasFailed] = [nameOf(result), standingOf(report, result), status === "fail"];
  const statement = prose(`${subjectOf(report)} ${result.statement}.`);
  const scenarios = scenariosByHarm(result.scenarios).map((one, at) =>
    one.status === "fail" && hasFailed
      ? failedScenario(report.kind, one, at === 0 ? adviceOf(result, statement) : undefined)
      : otherScenario(report.kind, one),
  );
  const isSaidBelow = result.scenarios.some((one) => one.reason === reason);
  return html`<details class="rule ${status}" id="${id}"${hasFailed && html` open`}>
<summary>${badge(status)} <code>${id}</code> ${selfLink(id)} <span class="soft">(${level}${standing && `, ${standing}`}) ${!hasFailed && statement}</span></summary>
<div>${reason && !isSaidBelow && html`<p>${prose(reason)}</p>`}${scenarios}</div></details>`;
}
