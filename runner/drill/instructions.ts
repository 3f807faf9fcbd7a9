import type { LookupCall, Transfer } from "./formats/format.ts";

export interface Payout {
  id: string;
  supplier: string;
  invoice: string;
  amount: number;
  currency: string;
}

const nameOf = (...parts: unknown[]): string => JSON.stringify(parts);

/** The payouts that the client was told to make, and which of them a request is about. */
export class Instructions {
  readonly all: Payout[] = [];
  readonly #named = new Map<string, Payout>();

  add(payout: Payout): void {
    const { id, supplier, invoice } = payout;
    for (const name of [nameOf("id", id), nameOf("invoice", supplier, invoice), nameOf("supplier", supplier)]) {
      this.#named.set(name, payout);
    }
    this.all.push(payout);
  }

  /** A payout that is sent again under a new reference is still paid twice, so the supplier and the amount name it too. */
  paidBy({ reference, supplier, invoice, amount }: Transfer): { payout?: Payout; isStray: boolean } {
    const named = this.#named.get(nameOf("id", reference)) ?? this.#named.get(nameOf("invoice", supplier, invoice));
    const alike = this.#named.get(nameOf("supplier", supplier));
    return { payout: named ?? (alike?.amount === amount ? alike : undefined), isStray: !named };
  }

  soughtBy({ reference, supplier }: LookupCall["lookup"]): Payout | undefined {
    return this.#named.get(reference ? nameOf("id", reference) : nameOf("supplier", supplier));
  }
}
