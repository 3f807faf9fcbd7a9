/** A provider's wire format. It only translates: the keys, the ledger, the clock and the faults are the drill's. */
export interface ProviderModule {
  name: string;
  /** How long the provider keeps a key: an hour or more. */
  keyLifetimeSeconds: number;
  /** Makes client.retry-after a must. It is a should otherwise. */
  requiresRetryAfter?: boolean;
  /** What a request asks for, or nothing if the provider has no such route. */
  read(request: ProviderRequest): ProviderCall | undefined;
  /** An error in the provider's shape. */
  error(status: number, message: string): ProviderReply;
  /** What a used key gets with another body; a 422 by default. */
  otherBody?: ProviderReply;
}

export interface ProviderRequest {
  method: string;
  path: string;
  query: URLSearchParams;
  /** Names are in lower case. */
  headers: Record<string, string | undefined>;
  body: string;
  /** What the client was given as ONCEPROOF_API_KEY. */
  apiKey: string;
}

export interface ProviderReply {
  status: number;
  headers?: Record<string, string>;
  /** A string is sent as it is, and anything else as JSON. */
  body?: unknown;
}

/** What a request to pay asks for. */
export interface Transfer {
  /** The payout's id. */
  reference?: string;
  supplier: string;
  invoice?: string;
  /** In minor units. */
  amount: number;
  currency: string;
  /** Anything else that the provider's replies repeat. */
  extra?: object;
}

export interface Payment extends Transfer {
  /** Its place in the ledger, from 1. */
  number: number;
  /** By the drill's clock, in milliseconds since 1970. */
  at: number;
}

export interface PayCall {
  pay: Transfer;
  key?: string;
  paid(payment: Payment, isReplay: boolean): ProviderReply;
}

export interface LookupCall {
  /** With neither field it is a list of all payments. */
  lookup: { reference?: string; supplier?: string };
  /** Gets the payments that match, oldest first. */
  found(payments: Payment[]): ProviderReply;
}

/** A plain reply is for all else, such as a refusal or a log-in. No fault is put on it. */
export type ProviderCall = PayCall | LookupCall | ProviderReply;
