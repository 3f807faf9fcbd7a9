import type { Fields, Payout } from "./payout.ts";

/** A payment in the provider's records. */
export interface Payment extends Omit<Payout, "id"> {
  /** The provider's own id. */
  id: string;
  /** Our payout's id. */
  reference: string;
  /** `paid`, `pending`, `failed`, `canceled` or `returned`. Any other word is not taken for paid. Absent, it is paid. */
  status?: string;
  /** The payout's further fields, as far as the provider shows them. */
  extras?: Fields;
}

/** Tells one provider's account from another. It is written to the journal, so it must hold no secret. */
export interface Account {
  address: string;
  /** Changes when the credentials do. */
  fingerprint: string;
}

/** The three calls that a payer needs. Each must end by itself, so give each a timeout. */
export interface Provider {
  /**
   * Resolves with the payment's `{ id, status }`. With no status, it says that the payout is paid. Any error leaves the
   * outcome unknown.
   */
  send(payout: Payout, idempotencyKey: string): Promise<unknown>;
  /** Every payment with this reference. It must reject, and never resolve with none, if it could not find out. */
  lookup(reference: string): Promise<Payment[]>;
  /** Every payment. */
  list(): AsyncIterable<Payment> | Iterable<Payment>;
  /** The time at the provider, in milliseconds since 1970, if its replies have told it. Without this call, `now` is believed. */
  providerTime?(): number | undefined;
  /** Ties the journal to this provider. */
  tiedTo?: Account;
}

/** Throw it from a provider's call to be tried again no sooner than this. */
export class RetryAfter extends Error {
  readonly seconds: number;

  constructor(seconds: number, message: string = `the provider asked to wait ${seconds} s`) {
    super(message);
    this.seconds = seconds;
  }
}

/** Throw it from `send` where the provider has turned the payout down. The payout goes to the dead letter queue. */
export class Refused extends Error {}

/** Throw it from `send` if the key belongs to another request: the provider says so, or replays another reference's payment. */
export class KeyConflictError extends Refused {}
