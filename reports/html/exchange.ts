import { describeMs } from "../../base/time.ts";
import type { Exchange, Report } from "../../runner/verdict/report.ts";
import { curl } from "../curl.ts";
import { counted } from "../wording.ts";
import type { Blame } from "./blame.ts";
import { endOf } from "./labels.ts";
import { html, type Markup } from "./markup.ts";
import { command } from "./parts.ts";

/** A text is cut only once it is longer than this. */
const UNCUT_CHARACTERS = 2000;

const NO_COMMAND: Record<NonNullable<Exchange["inexact"]>, string> = {
  cut: "This request is cut, so no command could send it again.",
  masked: "A part of this request is masked in a way that no variable puts back, so no command could send it again.",
};

const headOf = (headers: Record<string, string>): string =>
  Object.entries(headers)
    .map(([name, value]) => `${name}: ${value}\n`)
    .join("");

const cutNote = (body: string): Markup | false =>
  body.length > UNCUT_CHARACTERS &&
  body.endsWith("…") &&
  html`<p class="soft">The body is cut: this is only its start.</p>`;

/** An older report says only in the text itself that a request is cut. */
const inexactOf = ({ inexact, request: { body } }: Exchange): Exchange["inexact"] =>
  inexact ?? (/ \(cut: \d+ bytes were sent\)$/.test(body.slice(-60)) ? "cut" : undefined);

/** A client's requests went to a stand-in that is gone, so only those to a server can be made again. */
export const hasCommand = (kind: Report["kind"], exchange: Exchange): boolean =>
  kind === "server" && !inexactOf(exchange);

function requestOf(kind: Report["kind"], exchange: Exchange): Markup {
  if (hasCommand(kind, exchange)) return command(curl(exchange));
  const [{ method, url, headers, body }, why] = [exchange.request, kind === "server" && inexactOf(exchange)];
  return html`<pre>${method} ${url}\n${headOf(headers)}\n${body}</pre>${why ? html`<p class="soft">${NO_COMMAND[why]}</p>` : cutNote(body)}`;
}

function replyOf({ status, headers, body, headersLeftOut }: NonNullable<Exchange["reply"]>): Markup {
  const more = headersLeftOut ? `(${counted(headersLeftOut, "more header")} left out)\n` : "";
  return html`<pre>${status}\n${headOf(headers)}${more}\n${body}</pre>${cutNote(body)}`;
}

export const timeOf = (at: number): Markup => html`<time>${describeMs(Math.max(0, at))}</time>`;

/** A request with its reply. One that is blamed is marked. */
export function exchange(kind: Report["kind"], one: Exchange, blames?: Blame[], isOpen: boolean = false): Markup {
  const mark = blames && html` <b>✕ ${blames.map(({ says }) => says).join(", ")}</b>`;
  return html`<details${blames && html` class="blamed"`}${isOpen && html` open`}><summary>${timeOf(one.at)} #${one.n} ${one.label} → ${endOf(one)}${mark}</summary>${requestOf(kind, one)}${one.reply && replyOf(one.reply)}</details>`;
}
