export { Problem } from "../base/problem.ts";
export { type HttpOptions, httpProvider } from "./http-provider.ts";
export { parsePayouts } from "./input.ts";
export {
  createPayer,
  type DeadLetter,
  type Outcome,
  type Payer,
  type PayerOptions,
  type SendOptions,
} from "./payer.ts";
export type { Payout } from "./payout.ts";
export { type Account, KeyConflictError, type Payment, type Provider, Refused, RetryAfter } from "./provider.ts";
export type { Reconciliation } from "./reconcile.ts";
