import { nameOf, type RuleResult, type Status } from "../../runner/verdict/report.ts";
import { html, type Markup } from "./markup.ts";

/** Backticks around whole words, or a flag. Any other backticks may be a target's own, and stay. */
const CODE = /(?<=^|[\s(])(`[^`\n]+`|--[a-z][a-z-]*)(?=$|[\s.,:;)'])/;

const BADGES: Record<Status, string> = {
  pass: "✓ pass",
  fail: "✕ fail",
  untested: "? untested",
  "not-applicable": "n/a",
};

const code = (text: string): Markup =>
  text.startsWith("`") ? html`<code>${text.slice(1, -1)}</code>` : html`<code class="flag">${text}</code>`;

/** A sentence of ours, with its code shown as code. */
export const prose = (text: string = ""): Markup =>
  html`${text.split(CODE).map((part, at) => (at % 2 === 1 ? code(part) : part))}`;

export const clipped = (text: string, most: number): string => (text.length > most ? `${text.slice(0, most)}…` : text);

export const badgeText = (status: Status): string => BADGES[status];

export const badge = (status: Status): Markup => html`<b class="status ${status}">${BADGES[status]}</b>`;

export const ruleLink = (rule: Pick<RuleResult, "id" | "operation">, text: string = nameOf(rule)): Markup =>
  html`<a href="#${nameOf(rule)}"><code>${text}</code></a>`;

export const selfLink = (id: string): Markup => html`<a class="self" href="#${id}" aria-label="Link to ${id}">#</a>`;

export const command = (text: string): Markup =>
  html`<div class="command"><pre>${text}</pre><button type="button">Copy</button></div>`;

export const terms = (rows: [string, Markup][], kind: string = "terms"): Markup =>
  html`<dl class="${kind}">${rows.map(([name, text]) => html`<dt>${name}</dt><dd>${text}</dd>`)}</dl>`;

export const joined = (items: Markup[]): Markup => html`${items.map((item, at) => [at > 0 && ", ", item])}`;

/** A list, of which all but the first `most` are folded away. */
export function bullets(items: Markup[], most: number = items.length): Markup | false {
  const list = (some: Markup[]): Markup => html`<ul>${some.map((item) => html`<li>${item}</li>`)}</ul>`;
  if (items.length <= most + 1) return items.length > 0 && list(items);
  return html`${list(items.slice(0, most))}<details class="more"><summary>${items.length - most} more</summary>${list(items.slice(most))}</details>`;
}
