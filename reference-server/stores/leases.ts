/** Resolves to false if the claim no longer holds its key. */
type Renew<Claim> = (claim: Claim) => Promise<boolean>;

/** Renews the leases of this process's claims. A call that ends within `everyMs` costs no renewal. */
export class Leases<Claim extends { token: string }> {
  readonly #held = new Map<string, { claim: Claim; timer: NodeJS.Timeout }>();
  readonly #renew: Renew<Claim>;
  readonly #everyMs: number;

  constructor(renew: Renew<Claim>, everyMs: number) {
    this.#renew = renew;
    this.#everyMs = everyMs;
  }

  keep(claim: Claim): void {
    this.end(claim.token);
    const timer = setInterval(() => void this.#renewOne(claim), this.#everyMs).unref();
    this.#held.set(claim.token, { claim, timer });
  }

  has(token: string): boolean {
    return this.#held.has(token);
  }

  end(token: string): void {
    clearInterval(this.#held.get(token)?.timer);
    this.#held.delete(token);
  }

  /** For after an outage, which may have outlasted them. */
  renewAll(): void {
    for (const { claim } of this.#held.values()) void this.#renewOne(claim);
  }

  close(): void {
    for (const token of this.#held.keys()) this.end(token);
  }

  async #renewOne(claim: Claim): Promise<void> {
    // A renewal that failed says nothing about who holds the key, so the next one tries again.
    const isHeld = await this.#renew(claim).catch(() => true);
    if (!isHeld) this.end(claim.token);
  }
}
