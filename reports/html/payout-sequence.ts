import { describeSeconds } from "../../base/time.ts";
import type { PayoutStep, PayoutTimeline } from "../../runner/drill/result.ts";
import { counted, money } from "../wording.ts";
import type { Row, Sequence } from "./sequence.ts";

const [CLIENT, PROVIDER, SUPPLIER] = ["client", "provider (onceproof)", "supplier"];

/** One payout's requests and payments, with the moment at which the provider forgets its key. */
export function payoutSequence(payout: PayoutTimeline, windowSeconds: number): Sequence {
  const { id, supplier, invoice, amount, currency, steps, leftOut } = payout;
  const payments = steps.filter(({ kind }) => kind === "payment");
  const [firstBlamed, firstFault] = [steps.find(({ isBlamed }) => isBlamed), steps.find(({ isFault }) => isFault)];
  // Older reports count from the first attempt, which a lookup may precede.
  const msOf = (seconds: number): number => (seconds - (steps[0]?.atSeconds ?? 0)) * 1000;

  const rowsOf = (step: PayoutStep, place: number): Row[] => {
    const [at, nth] = [msOf(step.atSeconds), payments.indexOf(step)];
    const mark = step.isBlamed ? "wrong" : step.isFault ? "fault" : undefined;
    const isCause = step === firstFault || nth >= 0 || steps[place + 1] === firstBlamed;
    const need = step === firstBlamed ? "failure" : isCause ? "cause" : undefined;
    const request: Row = { at, kind: "request", ends: [CLIENT, PROVIDER], label: step.label, mark, need };
    if (nth < 0) return [request];
    const label = `${nth > 0 ? "PAID AGAIN" : "paid"} for ${invoice}`;
    const payment: Row = { at, kind: "send", ends: [PROVIDER, SUPPLIER], label, need: nth === 1 ? "failure" : "cause" };
    return [request, nth > 0 ? { ...payment, mark: "wrong" } : payment];
  };
  const rows = steps.flatMap(rowsOf);
  const keyedAt = (payments[0] ?? steps.find(({ kind }) => kind !== "lookup"))?.atSeconds;
  const expiry = msOf((keyedAt ?? Number.POSITIVE_INFINITY) + windowSeconds);
  const label = `the key is ${describeSeconds(windowSeconds)} old, and the provider no longer keeps it`;
  if (rows.some(({ at }) => at >= expiry)) rows.push({ at: expiry, kind: "note", label, need: "cause" });
  const cut = leftOut ? ` ${steps.length} of its ${counted(steps.length + leftOut, "request")} are drawn.` : "";
  return {
    lanes: [CLIENT, PROVIDER, SUPPLIER],
    rows: rows.sort((a, b) => a.at - b.at),
    caption: `Payout ${id}: ${money(amount, currency)} to ${supplier} for ${invoice}.${steps.length === 0 ? " No request was about it." : cut}`,
  };
}
