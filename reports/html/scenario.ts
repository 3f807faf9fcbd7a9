import type { DrillScenarioResult } from "../../runner/drill/result.ts";
import type { Finding, Report } from "../../runner/verdict/report.ts";
import { findingsByHarm, focused } from "../failures.ts";
import { describeLedger } from "../wording.ts";
import { callSequence } from "./call-sequence.ts";
import { diagram } from "./diagram.ts";
import { html, type Markup } from "./markup.ts";
import { badge, prose, terms } from "./parts.ts";
import { payoutSequence } from "./payout-sequence.ts";
import { allRequests, extentOf, failingRequests } from "./requests.ts";
import { sentenceOf } from "./sentence.ts";
import type { Row, Sequence } from "./sequence.ts";

const OPEN_FINDINGS = 3;

function findingList(findings: Finding[]): Markup {
  const all = findings.map(({ expected, seen }) =>
    terms(
      [
        ["Expected", prose(expected)],
        ["Seen", prose(seen)],
      ],
      "finding",
    ),
  );
  const more = all.slice(OPEN_FINDINGS);
  return html`${all.slice(0, OPEN_FINDINGS)}${more.length > 0 && html`<details class="more"><summary>${more.length} more</summary>${more}</details>`}`;
}

function ledgerOf({ drill }: DrillScenarioResult): Markup | undefined {
  return drill && html`<p><strong>Ledger:</strong> ${describeLedger(drill)}.</p>`;
}

/** Of a drill its first payout, and of any other scenario its calls. */
function sequenceOf(kind: Report["kind"], scenario: DrillScenarioResult): Sequence {
  const { drill, events, leftOut } = scenario;
  const [payout] = drill?.timelines ?? [];
  if (drill && payout) return payoutSequence(payout, drill.windowSeconds);
  const shown = focused(scenario);
  const sequence = callSequence(kind, shown);
  const extent = shown === scenario ? leftOut && extentOf(events, leftOut) : "one of the calls that went wrong";
  return extent ? { ...sequence, caption: `${sequence.caption} It shows ${extent}.` } : sequence;
}

/** Where no request is to blame, as for what a client printed, the picture ends with what was wrong. */
function pictureOf(sequence: Sequence, sentence: string): Markup {
  const { rows } = sequence;
  if (rows.some(({ mark }) => mark === "wrong")) return diagram(sequence);
  const last: Row = { at: rows.at(-1)?.at ?? 0, kind: "note", label: sentence, mark: "wrong", need: "failure" };
  return diagram({ ...sequence, rows: [...rows, last] });
}

/** A failure in one sentence and one picture, then `advice`, then the evidence. */
export function failedScenario(kind: Report["kind"], scenario: DrillScenarioResult, advice?: Markup): Markup {
  const { title, reason } = scenario;
  const findings = findingsByHarm(scenario.findings);
  const sentence = findings[0] ? sentenceOf(findings[0]) : title;
  return html`<div class="failure"><h3 class="sentence">${prose(sentence)}</h3>
<p class="soft">Scenario: ${prose(title)}.</p>${pictureOf(sequenceOf(kind, scenario), sentence)}${ledgerOf(scenario)}${advice}${findingList(findings)}
${reason && html`<p class="soft">${prose(reason)}</p>`}${failingRequests(kind, scenario)}${allRequests(kind, scenario)}</div>`;
}

export function otherScenario(kind: Report["kind"], scenario: DrillScenarioResult): Markup {
  const { title, status, reason, drill } = scenario;
  return html`<h3>${badge(status)} ${prose(title)}</h3>${reason && html`<p class="soft">${prose(reason)}</p>`}${ledgerOf(scenario)}${drill?.timelines[0] && diagram(sequenceOf(kind, scenario))}${allRequests(kind, scenario)}`;
}
