import { nameOf, type Report, type Status } from "../../runner/verdict/report.ts";
import { operationTable } from "../operations.ts";
import { html, type Markup } from "./markup.ts";
import { badgeText } from "./parts.ts";

/** A table that scrolls sideways where it is too wide, by keyboard too. */
export function table(title: string, heads: string[], rows: [Markup, Markup[]][]): Markup {
  return html`<h2>${title}</h2><div class="scroll" tabindex="0" role="group" aria-label="${title}"><table>
<thead><tr>${heads.map((head) => html`<th scope="col">${head}</th>`)}</tr></thead>
${rows.map(([head, cells]) => html`<tr><th scope="row">${head}</th>${cells.map((one) => html`<td>${one}</td>`)}</tr>`)}</table></div>`;
}

/** A cell links to its evidence if the page has that, which is when it is given its `id`. */
export const cell = (status: Status, text: string, id?: string): Markup =>
  id ? html`<a class="status ${status}" href="#${id}">${text}</a>` : html`<b class="status ${status}">${text}</b>`;

export function rulesByOperations(report: Report): Markup | undefined {
  const { operations, rows = [] } = operationTable(report) ?? {};
  if (!operations) return undefined;
  const names = new Set(report.rules.map(nameOf));
  const cellOf = (id: string, status: Status, at: number): Markup => {
    const name = nameOf({ id, operation: operations[at] });
    return cell(status, badgeText(status), names.has(name) ? name : undefined);
  };
  return table(
    "Operations",
    ["rule", ...operations],
    rows.map(({ id, statuses }) => [html`<code>${id}</code>`, statuses.map((status, at) => cellOf(id, status, at))]),
  );
}
