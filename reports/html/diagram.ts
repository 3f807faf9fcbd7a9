import { describeMs } from "../../base/time.ts";
import { counted } from "../wording.ts";
import { folded } from "./fold.ts";
import { html, type Markup } from "./markup.ts";
import type { Row, Sequence } from "./sequence.ts";

const SIGNS: Record<NonNullable<Row["mark"]>, string> = { fault: "▲ ", wrong: "✕ " };

const LEGEND = [
  ["request", "request"],
  ["reply", "reply"],
  ["send", "send"],
  ["fault", `${SIGNS.fault}fault, caused on purpose`],
  ["wrong", `${SIGNS.wrong}what went wrong`],
];

function row(lanes: string[], { at, kind, ends, label, mark }: Row): Markup {
  const time = html`<time>${describeMs(Math.max(0, at))}</time>`;
  const [look, text] = [mark ? `${kind} ${mark}` : kind, (mark ? SIGNS[mark] : "") + label];
  if (!ends) return html`<li class="${look}">${time}<p>${text}</p></li>`;
  const [from, to] = ends.map((lane) => lanes.indexOf(lane)) as [number, number];
  const place = `--from:${Math.min(from, to)};--span:${Math.abs(to - from)}`;
  return html`<li class="${look}${to < from && " back"}">${time}<p style="${place}"><i>${ends[0]} to ${ends[1]}: </i><span>${text}</span></p></li>`;
}

/** A sequence diagram. It is made of text, so it wraps on a phone, prints, and can be read aloud. */
export function diagram({ lanes, rows, caption }: Sequence): Markup {
  const draw = (some: Row[]): Markup[] => some.map((one) => row(lanes, one));
  const items = folded(rows).map((one) =>
    Array.isArray(one)
      ? html`<li class="fold"><details><summary>${counted(one.length, "more event")}</summary><ol>${draw(one)}</ol></details></li>`
      : row(lanes, one),
  );
  const used = LEGEND.filter(([look]) => rows.some(({ kind, mark }) => kind === look || mark === look));
  return html`<figure class="diagram" style="--gaps:${lanes.length - 1}"><div class="lanes">${lanes.map((lane) => html`<b>${lane}</b>`)}</div><ol>${items}</ol>
<figcaption>${used.map(([look, text]) => html`<span class="${look}">${text}</span> `)}${caption}</figcaption></figure>`;
}
