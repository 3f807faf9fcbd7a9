import type {
  Exchange,
  LeftOut,
  Outlined,
  Report,
  ScenarioResult,
  TimelineEvent,
} from "../../runner/verdict/report.ts";
import { variablesOf } from "../curl.ts";
import { counted, figure } from "../wording.ts";
import { blameIn } from "./blame.ts";
import { exchange, hasCommand, timeOf } from "./exchange.ts";
import { sendLabels } from "./labels.ts";
import { html, type Markup } from "./markup.ts";
import { joined } from "./parts.ts";

const OPEN_REQUESTS = 2;

const exchangesIn = (events: TimelineEvent[]): Exchange[] => events.filter((event) => event.type === "exchange");

/** How much of the evidence is there: "60 of 2,120 requests". */
export function extentOf(events: Outlined[], leftOut?: LeftOut): string {
  const part = (type: Outlined["type"], more: number = 0, one: string, many?: string): string => {
    const shown = events.filter((event) => event.type === type).length;
    return (more > 0 ? `${figure(shown)} of ` : "") + counted(shown + more, one, many);
  };
  const deliveries = leftOut?.deliveries
    ? `, and ${part("delivery", leftOut.deliveries, "delivery", "deliveries")}`
    : "";
  return part("exchange", leftOut?.requests, "request") + deliveries;
}

/** Whether the replies came of more than the requests and their order: a hold, a fault, the clock, a race or a limit. */
function isStaged(events: TimelineEvent[]): boolean {
  const ends = new Map<string | undefined, number>();
  return events.some((event) => {
    if (event.type === "moment") return !event.isForbidden;
    if (event.type === "delivery") return event.held || event.outcome === "failed";
    const isOverlapping = event.at < (ends.get(event.marker) ?? 0);
    ends.set(event.marker, event.until);
    return isOverlapping || !event.reply || event.reply.status === 429;
  });
}

/** What the reader has to do for the commands to work. */
function howToRun(kind: Report["kind"], events: TimelineEvent[], some: Exchange[]): Markup | false {
  const runnable = some.filter((one) => hasCommand(kind, one));
  if (runnable.length === 0) return false;
  const variables = variablesOf(runnable).map((name) => html`<code>${name}</code>`);
  const staged =
    isStaged(events) &&
    html` <span class="staged">A hold, a fault or the timing had a part here, so curl alone may get other replies.</span>`;
  return html`<p class="soft">${variables.length > 0 && html`Set ${joined(variables)} first. `}See <a href="#commands">how to run the commands</a>.${staged}</p>`;
}

/** The requests that the findings are about, open. */
export function failingRequests(kind: Report["kind"], scenario: ScenarioResult): Markup {
  const [blamed, all] = [blameIn(kind, scenario), exchangesIn(scenario.events)];
  const some = [...blamed.keys()].slice(0, OPEN_REQUESTS).flatMap((n) => all.find((one) => one.n === n) ?? []);
  return html`<div class="events">${some.map((one) => exchange(kind, one, blamed.get(one.n), true))}</div>${howToRun(kind, scenario.events, some)}`;
}

/** All of a scenario's events as a plain list, which costs far less than a diagram. */
export function allRequests(kind: Report["kind"], scenario: ScenarioResult): Markup | false {
  const { events, leftOut } = scenario;
  const [blamed, labels] = [blameIn(kind, scenario), sendLabels(events)];
  const line = (event: TimelineEvent): Markup => {
    if (event.type === "exchange") return exchange(kind, event, blamed.get(event.n));
    const label = event.type === "moment" ? event.label : `sink: ${labels.get(event)}`;
    return html`<p>${timeOf(event.at)} ${event.isForbidden ? html`<b>✕ ${label}</b>` : label}</p>`;
  };
  const title = extentOf(events, leftOut) + (kind === "sdk" ? ", from a sample of the calls" : "");
  return (
    events.length > 0 &&
    html`<details class="events"><summary>${title}</summary>${howToRun(kind, events, exchangesIn(events))}${events.map(line)}</details>`
  );
}
