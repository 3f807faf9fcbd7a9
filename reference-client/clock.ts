import type { Provider } from "./provider.ts";

/** One instant by both clocks, in milliseconds since 1970. */
export interface Moment {
  local: number;
  provider?: number;
}

/** The share of a key's lifetime for which it is trusted. The rest is the margin for slow requests and late lookups. */
const TRUSTED_SHARE = 5 / 6;
/** A `Date` header has whole seconds, so a later reading may be a little behind an earlier one. */
const JITTER_MS = 2000;

/** Keys expire by the provider's clock, so that is the one that counts. Ours may be slow, stopped or set by hand. */
export class Clock {
  readonly local: () => number;
  /** The provider is taken to finish a request, and to show its payment, within this time. */
  readonly marginMs: number;
  readonly #trustedMs: number;
  readonly #provider: Provider;

  constructor(provider: Provider, local: () => number, keyLifetimeSeconds: number) {
    this.local = local;
    this.#provider = provider;
    this.#trustedMs = keyLifetimeSeconds * 1000 * TRUSTED_SHARE;
    this.marginMs = keyLifetimeSeconds * 1000 - this.#trustedMs;
  }

  now(): Moment {
    return { local: this.local(), provider: this.#provider.providerTime?.() };
  }

  /** By the clock that counts. It is unknown if the provider did not tell its time, then or now. */
  ageMs(since: Moment | undefined): number | undefined {
    if (!since) return undefined;
    if (!this.#provider.providerTime) return this.local() - since.local;
    const { provider } = this.now();
    if (provider === undefined || since.provider === undefined) return undefined;
    const ageMs = provider - since.provider;
    return ageMs > -JITTER_MS ? Math.max(ageMs, 0) : ageMs;
  }

  /** An unknown or negative age is old. Our own clock can make a moment old, but never young. */
  isWithin(limitMs: number, since: Moment | undefined): boolean {
    const ageMs = this.ageMs(since) ?? -1;
    return since !== undefined && ageMs >= 0 && Math.max(ageMs, this.local() - since.local) < limitMs;
  }

  /** A key that was first used at this moment is still kept. */
  isYoung(since: Moment | undefined): boolean {
    return this.isWithin(this.#trustedMs, since);
  }

  /** The same for a moment of this process, which our own clock can measure however it is set. */
  isFresh(since: Moment | undefined, limitMs: number = this.#trustedMs): boolean {
    return since !== undefined && Math.max(this.ageMs(since) ?? 0, this.local() - since.local) < limitMs;
  }
}
