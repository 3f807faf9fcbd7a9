import type { History } from "../history/history.ts";
import type { Trial } from "../scenario/trial.ts";
import { endingOf } from "./handling.ts";
import type { Logged, Payout, Provider } from "./provider.ts";
import type { DrillResult, PayoutStep, PayoutTimeline } from "./result.ts";

const MAX_STEPS = 30;
const BODY_CHARACTERS = 16 * 1024;

const startOf = (body: string): string => (body.length > BODY_CHARACTERS ? `${body.slice(0, BODY_CHARACTERS)}…` : body);

export function paymentsOf(provider: Provider, payout: Payout): Logged[] {
  return provider.attempts(payout).filter(({ isPayment }) => isPayment);
}

/** Where an attempt departs from its payout. */
export function differencesOf({ transfer, payout }: Logged): { field: string; paid: unknown; owed: unknown }[] {
  if (!transfer || !payout) return [];
  const asked = { ...transfer, currency: transfer.currency.toUpperCase() };
  return (["supplier", "amount", "currency"] as const)
    .map((field) => ({ field, paid: asked[field], owed: payout[field] }))
    .filter(({ paid, owed }) => paid !== owed);
}

const isAsOwed = (payment: Logged): boolean => !payment.isStray && differencesOf(payment).length === 0;

function describe({ kind, key, handling, answer, isPayment }: Logged, isAgain: boolean, first?: Logged): string {
  const wait = answer?.headers["retry-after"];
  const ending = `${endingOf(handling) ?? answer?.status}${wait ? `, Retry-After: ${wait}` : ""}`;
  if (kind === "lookup") return `lookup: ${ending}`;
  const carried = !key ? " with no key" : key === first?.key ? "" : " with another key";
  return `attempt${carried}: ${isPayment ? (isAgain ? "PAID AGAIN" : "paid") : "nothing paid"}, ${ending}`;
}

/** A payout's requests, less the middle of a long run of them. Payments stay, and so do those that are blamed. */
function shortened(all: Logged[], blamed: Set<Logged>): Logged[] {
  return all
    .filter((one, at) => one.isPayment || blamed.has(one) || at < MAX_STEPS / 2 || at >= all.length - MAX_STEPS / 2)
    .slice(0, 2 * MAX_STEPS);
}

function timelineOf(provider: Provider, payout: Payout, blamed: Set<Logged>): PayoutTimeline {
  const all = provider.log.filter((one) => one.payout === payout);
  const log = shortened(all, blamed);
  const start = log[0]?.at ?? 0;
  const [first] = paymentsOf(provider, payout);
  const steps = log.map(
    (one): PayoutStep => ({
      atSeconds: (one.at - start) / 1000,
      kind: one.isPayment
        ? "payment"
        : one.kind === "lookup"
          ? "lookup"
          : one.handling.gets === "killed"
            ? "crash"
            : "attempt",
      label: describe(one, one !== first, provider.attempts(payout)[0]),
      ...(one.handling.gets && { isFault: true }),
      ...(blamed.has(one) && { isBlamed: true }),
    }),
  );
  return { ...payout, steps, ...(all.length > log.length && { leftOut: all.length - log.length }) };
}

/** The drill's figures, all counted from the provider's log. */
export function drillResult(provider: Provider, shown: Payout[], blamed: Set<Logged>): DrillResult {
  const payouts = provider.expected;
  const twice = payouts.filter((payout) => paymentsOf(provider, payout).length > 1);
  const paidOnce = payouts.filter(
    (payout) => paymentsOf(provider, payout).length === 1 && paymentsOf(provider, payout).every(isAsOwed),
  ).length;
  const overpaid: Record<string, number> = {};
  for (const payout of twice) {
    for (const again of paymentsOf(provider, payout).slice(1)) {
      overpaid[payout.currency] = (overpaid[payout.currency] ?? 0) + (again.transfer?.amount ?? 0);
    }
  }
  const timelines = shown.map((payout) => timelineOf(provider, payout, blamed));
  return {
    windowSeconds: provider.format.keyLifetimeSeconds,
    payouts: payouts.length,
    paidOnce,
    paidTwice: twice.length,
    unpaid: payouts.length - paidOnce - twice.length,
    unaccounted: provider.log.filter((one) => one.isPayment && !isAsOwed(one)).length,
    overpaid,
    timelines,
  };
}

/** Adds a drill's requests to the history, timed by the drill's clock, and returns their ids. */
export function recordLog({ log }: Provider, url: string, history: History, trial: Trial): Map<Logged, number> {
  const ids = new Map<Logged, number>();
  const offset = (trial.events[0]?.at ?? 0) - (log[0]?.at ?? 0);
  for (const logged of log) {
    const { kind, request, payout, answer, handling, at, until } = logged;
    const named = ["authorization", "content-type", "idempotency-key"].filter((name) => name in request.headers);
    const headers = Object.fromEntries(named.map((name) => [name, String(request.headers[name])]));
    const [id, label] = [history.newId(), kind === "attempt" || kind === "lookup" ? kind : "request"];
    const sent = {
      method: request.method,
      url: url + request.url,
      headers,
      body: startOf(request.text),
    };
    trial.record({ type: "request", id, label, request: sent, marker: payout?.id ?? "", carriers: [] }, at + offset);
    const end =
      answer && handling.gets !== "cut"
        ? ({ type: "reply", request: id, ...answer, body: startOf(answer.body) } as const)
        : ({
            type: "no-reply",
            request: id,
            error: answer ? `the drill cut the ${answer.status} off mid-body` : "the drill withheld it",
          } as const);
    history.add(end, until + offset);
    ids.set(logged, id);
  }
  return ids;
}
