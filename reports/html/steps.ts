import { describeStep, type FaultName, nameOfBreak } from "../../runner/history/breaks.ts";
import { type BrokenCall, nameOf, type RecoveryStep, type Report, type Status } from "../../runner/verdict/report.ts";
import { faultsOf, type OperationRecovery, recoveriesOf, titleOf } from "../recovery.ts";
import { counted } from "../wording.ts";
import { callSequence } from "./call-sequence.ts";
import { diagram } from "./diagram.ts";
import { html, type Markup } from "./markup.ts";
import { joined, prose, ruleLink, selfLink } from "./parts.ts";
import { extentOf } from "./requests.ts";
import { cell, table } from "./tables.ts";

/** One fault at one step. */
interface Cell {
  /** How `--break` names it. */
  name: string;
  id: string;
  status: Status;
  text: string;
  rules: string[];
  step: RecoveryStep;
  calls: BrokenCall[];
}

function cellAt(operation: string | undefined, step: RecoveryStep, number: number, fault: FaultName): Cell | undefined {
  const result = step.faults[fault];
  if (result === undefined) return undefined;
  const status = result === "ok" ? "pass" : ["did not fire", "not judged"].includes(result) ? "untested" : "fail";
  const name = nameOfBreak({ fault, step: number });
  return {
    name,
    id: nameOf({ id: name, operation }),
    status,
    text: `${{ pass: "✓", untested: "?", fail: "✕" }[status]} ${result}`,
    rules: status === "fail" ? result.split(", ") : [],
    step,
    calls: step.calls?.[fault] ?? [],
  };
}

function brokenCall(call: BrokenCall): Markup {
  const { sends, findings, events, leftOut } = call;
  const said = findings.map(({ seen }) => seen).join(" ") || `This call was counted at ${counted(sends, "send")}.`;
  return html`<h3>${prose(said)}</h3>${leftOut && html`<p class="soft">It shows ${extentOf(events, leftOut)}.</p>`}${diagram(callSequence("server", call))}`;
}

function evidenceOf({ name, id, status, text, rules, step, calls }: Cell, operation?: string): Markup {
  const links = rules.map((rule) => ruleLink({ id: rule, operation }));
  return html`<details class="rule" id="${id}"><summary>${cell(status, text)} <code>${id}</code> ${selfLink(id)} <span class="soft">${describeStep(step)}</span></summary>
<div>${calls.map(brokenCall)}<p>${links.length > 0 && html`The cause and the fix are under ${joined(links)}. `}To cause only this fault, add <code>--break ${name}</code>.</p></div></details>`;
}

function stepTable(one: OperationRecovery): Markup {
  const { recovery, operation } = one;
  const faults = faultsOf(recovery);
  const grid = recovery.steps.map((step, at) => faults.map((fault) => cellAt(operation, step, at + 1, fault)));
  const rows = recovery.steps.map((step, at): [Markup, Markup[]] => [
    html`${at + 1}. ${describeStep(step)}`,
    (grid[at] ?? []).map((own) =>
      own ? cell(own.status, own.text, own.calls.length > 0 ? own.id : undefined) : html`–`,
    ),
  ]);
  const held = grid.flat().flatMap((own) => (own?.calls.length ? [evidenceOf(own, operation)] : []));
  const { length } = recovery.steps;
  return html`${table(titleOf(one), ["step", ...faults], rows)}
${recovery.totalSteps > length && html`<p class="soft">These are ${length} of ${counted(recovery.totalSteps, "step")}.</p>`}
${held.length > 0 && html`<details class="broken"><summary>The calls behind these cells</summary>${held}</details>`}`;
}

/** For each operation, its steps by the faults that they met, and the calls that show each cell. */
export const stepsByFaults = (report: Report): Markup[] => recoveriesOf(report).map(stepTable);
