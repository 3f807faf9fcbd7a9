import { isDeepStrictEqual } from "node:util";
import type { Json } from "../../base/json.ts";
import type { LookupCall, PayCall, Payment, Transfer } from "./formats/format.ts";

export type Paid = { kind: "new" | "replay"; payment: Payment } | { kind: "other body" };

/** The correct provider behind a drill's faults. It pays once for each key, until the key expires. */
export class Bank {
  readonly #payments: Payment[] = [];
  readonly #byReference = new Map<string | undefined, Payment[]>();
  readonly #keys = new Map<string, { payment: Payment; body: Json }>();
  readonly #lifetimeMs: number;
  readonly #now: () => number;

  constructor(keyLifetimeSeconds: number, now: () => number) {
    this.#lifetimeMs = keyLifetimeSeconds * 1000;
    this.#now = now;
  }

  pay(transfer: Transfer): Payment {
    const payment = { ...transfer, number: this.#payments.length + 1, at: this.#now() };
    this.#payments.push(payment);
    const alike = this.#byReference.get(payment.reference) ?? [];
    alike.push(payment);
    this.#byReference.set(payment.reference, alike);
    return payment;
  }

  payOnce({ pay, key }: PayCall, body: Json): Paid {
    const earlier = key ? this.#keys.get(key) : undefined;
    if (earlier && this.#now() - earlier.payment.at < this.#lifetimeMs) {
      return isDeepStrictEqual(earlier.body, body)
        ? { kind: "replay", payment: earlier.payment }
        : { kind: "other body" };
    }
    const payment = this.pay(pay);
    if (key) this.#keys.set(key, { payment, body });
    return { kind: "new", payment };
  }

  find({ reference, supplier }: LookupCall["lookup"]): Payment[] {
    const payments = reference ? (this.#byReference.get(reference) ?? []) : this.#payments;
    return payments.filter((payment) => !supplier || payment.supplier === supplier);
  }
}
