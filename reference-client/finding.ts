import { type Fields, isSameValue, type Payout, quoted } from "./payout.ts";
import type { Payment } from "./provider.ts";

/**
 * What the provider says of a payout, best first. `unclear` is a status that we do not know, or a payment that has gone
 * from its records. `conflict` is another payment under this payout's reference.
 */
export const FOUND = ["paid", "pending", "unclear", "failed", "conflict"] as const;

export interface Finding {
  state: (typeof FOUND)[number];
  paymentId?: string;
  reason?: string;
}

export const CORRECTION = "cancel it and send it under a new id";
const FAILED = ["failed", "canceled", "cancelled", "returned"];

export const MISSING: Finding = {
  state: "unclear",
  reason: "missing: the provider had this payment, and now shows none. It is not sent again",
};

/** Only `paid` is paid, and only a word that is known to mean failure frees the invoice. */
export function stateOf(status: string = "paid"): Finding["state"] {
  const word = String(status).toLowerCase();
  if (word === "paid" || word === "pending") return word;
  return FAILED.includes(word) ? "failed" : "unclear";
}

export function findingOf(paymentId: string | undefined, status: string | undefined): Finding {
  const state = stateOf(status);
  const reasons: Partial<Record<Finding["state"], string>> = {
    pending: "pending: the provider has taken it, and has not paid it yet",
    unclear: `unclear: the provider gives it the status ${quoted(status)}`,
    failed: `failed: the provider gives it the status ${quoted(status)}. To pay it after all, ${CORRECTION}`,
  };
  return { state, paymentId, reason: reasons[state] };
}

/** The first field in which a payment is not this payout's. What the provider does not show is not compared. */
export function mismatchOf(payout: Payout, payment: Partial<Payment>): string | undefined {
  const { reference, supplier, invoice, amount, currency, extras } = payment;
  const ours: Fields = { ...payout, reference: payout.id, currency: payout.currency.toUpperCase() };
  const theirs = {
    ...extras,
    reference,
    supplier,
    invoice: invoice || undefined,
    amount,
    currency: currency?.toUpperCase(),
  };
  const [field, value] =
    Object.entries(theirs).find(
      ([name, shown]) => shown !== undefined && Object.hasOwn(ours, name) && !isSameValue(ours[name], shown),
    ) ?? [];
  return field && `${field} ${quoted(value)}`;
}

/** What the payments under a payout's reference come to, if there are any. */
export function judge(payout: Payout, payments: Payment[]): Finding | undefined {
  const findings = payments.map((payment): Finding => {
    const mismatch = mismatchOf(payout, payment);
    if (!mismatch) return findingOf(String(payment.id), payment.status);
    const reason = `conflict: the provider's payment ${payment.id} has this id, with the ${mismatch}. If that is another payout, ${CORRECTION}`;
    return { state: "conflict", reason };
  });
  return findings.sort((one, other) => FOUND.indexOf(one.state) - FOUND.indexOf(other.state))[0];
}
