import { describeMs } from "../base/time.ts";
import type { DrillResult } from "../runner/drill/result.ts";
import type { Delivery } from "../runner/history/tally.ts";
import {
  type ExchangeOutline,
  nameOf,
  type Report,
  type ScenarioResult,
  type Status,
  type TimelineEvent,
} from "../runner/verdict/report.ts";
import { oneLine } from "./escape.ts";
import type { GatedReport } from "./gate.ts";

const SUBJECTS: Record<Report["kind"], string> = { server: "The target", client: "The client", sdk: "The SDK" };
const TARGETS: Record<Report["kind"], string> = { server: "Target", client: "Client", sdk: "Driver" };

export const capitalised = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1);

export const figure = (count: number): string => String(count).replace(/\B(?=(\d{3})+$)/g, ",");

export const counted = (count: number, one: string, many: string = `${one}s`): string =>
  `${figure(count)} ${count === 1 ? one : many}`;

export const subjectOf = ({ kind }: Report): string => SUBJECTS[kind];

export const MEANINGS: Record<Report["verdict"], string> = {
  pass: "Every must rule was tested, and holds.",
  partial: "No must rule failed, and some were not tested.",
  fail: "A must rule failed.",
};

export function tally({ rules }: Report): string {
  const words: [Status, string][] = [
    ["pass", "passed"],
    ["fail", "failed"],
    ["untested", "untested"],
    ["not-applicable", "not applicable"],
  ];
  return words.map(([status, word]) => `${rules.filter((rule) => rule.status === status).length} ${word}`).join(", ");
}

export function facts(report: Report): [string, string][] {
  const { kind, target, contract, capabilities, requests, durationMs, startedAt, version, seed } = report;
  return [
    [TARGETS[kind], target],
    ["Contract", contract.source ? `${contract.name} (${contract.source})` : contract.name],
    ...(report.operations ?? []).map(({ name, method, path, verdict }): [string, string] => [
      "Operation",
      `${name}, ${method} ${path}: ${verdict}`,
    ]),
    ["Capabilities", capabilities.join(", ") || "replies only"],
    [
      "Run",
      `${requests} requests in ${describeMs(durationMs)}, at ${startedAt}${seed === undefined ? "" : `, seed ${seed}`}, onceproof ${version}`,
    ],
  ];
}

/** What the run did not try, as lines of plain text under a heading; none if it tried everything. */
export function notShownLines({ notShown = [] }: Report): string[] {
  return notShown.length === 0 ? [] : ["Not shown:", ...notShown.map((one) => `  - ${oneLine(one)}`)];
}

/** Why the exit code is what it is, where the verdict does not say so by itself. */
export function gateLines({ gate }: GatedReport): string[] {
  const byCause = new Map<string, string[]>();
  for (const { rule, operation, why } of gate.blockers) {
    if (why !== "a must failed") byCause.set(why, [...(byCause.get(why) ?? []), nameOf({ id: rule, operation })]);
  }
  const blockers = [...byCause].flatMap(([why, names]) =>
    (names.length > 5 ? [names.join(", ")] : names).map((name) => `${name}: ${why}.`),
  );
  return gate.known.length > 0
    ? [...blockers, `Known failures, from the baseline: ${gate.known.join(", ")}.`]
    : blockers;
}

export function outcomeOf({ reply, error }: ExchangeOutline): string {
  return reply ? String(reply.status) : `no reply (${error ?? "the scenario ended first"})`;
}

const KEY_REJECTIONS: Partial<Record<NonNullable<Delivery["keyCheck"]>, string>> = {
  mismatch: "400, since its forwarded key was used for another request",
  "too-long": "400, since its forwarded key is too long",
  "in-flight": "409, since its forwarded key is in flight",
};

export function describeDelivery({ held, outcome, keyCheck, isAbandoned, at, until, route }: Delivery): string {
  const what = {
    sent: "send",
    failed: "send, failed by the sink",
    rejected: `request that got ${keyCheck && KEY_REJECTIONS[keyCheck]}`,
    abandoned: "send, given up by the target",
    paused: "call to /hold",
    repeat: "repeat of a send, with the same forwarded key",
    lookup: "lookup",
    uncounted: "request that is no send",
  }[outcome];
  const hold = held && `held for ${describeMs(until - at)}${isAbandoned ? " until the target hung up" : ""}`;
  return [what, route, hold].filter(Boolean).join(", ");
}

export function describeEvent(event: TimelineEvent): string {
  if (event.type === "moment") return event.label;
  if (event.type === "delivery") return `sink: ${describeDelivery(event)}, marker ${event.marker}`;
  const body = event.reply?.body.replace(/\s+/g, " ").slice(0, 100) ?? "";
  return `#${event.n} ${event.label} -> ${outcomeOf(event)} after ${describeMs(event.until - event.at)} ${body}`.trimEnd();
}

/** The events that show a scenario's findings: all of a short one, and of a long one those that the findings name. */
export function evidenceOf({ events, findings }: ScenarioResult): TimelineEvent[] {
  if (events.length <= 12) return events;
  // A broken call is a story, which needs its steps and its retries.
  if (events.some((event) => event.type === "moment" && event.isFault)) {
    const lastSend = events.findLastIndex(({ type }) => type === "delivery");
    const lastNamed = events.findLastIndex(
      (event) => event.type === "exchange" && event.n === findings[0]?.exchanges.at(-1),
    );
    return events.slice(0, Math.max(lastSend, lastNamed) + 1).slice(-60);
  }
  const named = new Set(findings.slice(0, 3).flatMap(({ exchanges }) => exchanges));
  const bodies = events.flatMap((event) =>
    event.type === "exchange" && named.has(event.n) ? [event.request.body] : [],
  );
  const told = [...bodies, ...findings.slice(0, 3).map(({ seen }) => seen)];
  const shows = (event: TimelineEvent): boolean =>
    event.type === "exchange"
      ? named.has(event.n)
      : event.type === "moment" || told.some((text) => text.includes(event.marker));
  return events.filter(shows).slice(0, 16);
}

export function money(minorUnits: number, currency: string): string {
  if (!/^[A-Za-z]{3}$/.test(currency)) return `${minorUnits} ${currency}`;
  const format = new Intl.NumberFormat("en-GB", { style: "currency", currency });
  return format.format(minorUnits / 10 ** (format.resolvedOptions().maximumFractionDigits ?? 2));
}

export function describeLedger({ payouts, paidOnce, paidTwice, unpaid, overpaid, unaccounted }: DrillResult): string {
  const sums = Object.entries(overpaid).map(([currency, amount]) => money(amount, currency));
  const cost = sums.length > 0 ? ` (${sums.join(" and ")} too much)` : "";
  const strays = unaccounted
    ? `; ${unaccounted} ${unaccounted === 1 ? "payment matches" : "payments match"} no payout`
    : "";
  return `${payouts} ${payouts === 1 ? "payout" : "payouts"}: ${paidOnce} paid once, ${paidTwice} paid twice${cost}, ${unpaid} unpaid${strays}`;
}
