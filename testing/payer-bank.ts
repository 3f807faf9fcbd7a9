import { json } from "node:stream/consumers";
import { createPayer, httpProvider } from "../reference-client/index.ts";
import { test as base } from "./machine.ts";

export const HOUR = 3_600_000;
export const payout = (n, changes) => ({
  id: `po-${n}`,
  supplier: `s${n}`,
  invoice: `i${n}`,
  amount: 100 + n,
  currency: "GBP",
  ...changes,
});

/** A payouts provider whose ledger, clock and faults a test sets. It keeps keys for 24 hours, and by default compares no bodies. */
export class Bank {
  payments = [];
  posts = [];
  lists = 0;
  now = Date.parse("2030-05-03T18:00:00Z");
  hasDate = true;
  isLookupDown = false;
  isListDown = false;
  /** Whether a used key with another body gets a 422. Otherwise it gets the replay. */
  comparesBodies = false;
  /** The status of the next payments. */
  status = "paid";
  /** Given `pay`, it returns the reply as [status, body], or nothing to hang up. */
  onPost = (pay) => [201, pay()];
  #keys = new Map();

  add({ id, invoice, ...fields }, status = this.status) {
    const payment = { id: `pay_${this.payments.length + 1}`, status, metadata: { reference: id, invoice }, ...fields };
    this.payments.push(payment);
    return payment;
  }

  paid() {
    return this.payments.filter(({ status }) => status === "paid").map(({ metadata }) => metadata.reference);
  }

  #pay(key, body) {
    if (!(this.#keys.get(key)?.until > this.now)) {
      this.#keys.set(key, { until: this.now + 24 * HOUR, body: JSON.stringify(body), reply: { ...this.add(body) } });
    }
    return this.#keys.get(key).reply;
  }

  async #answer(request) {
    if (request.method === "POST") {
      const [key, body] = [request.headers["idempotency-key"], await json(request)];
      this.posts.push({ key, body });
      const stored = this.#keys.get(key);
      if (this.comparesBodies && stored?.until > this.now && stored.body !== JSON.stringify(body)) {
        return [422, { message: "This idempotency key belongs to another payout." }];
      }
      return this.onPost(() => this.#pay(key, body), body);
    }
    const reference = new URL(request.url, "http://localhost").searchParams.get("reference");
    if (!reference) this.lists++;
    if (this.isLookupDown || (this.isListDown && !reference)) return [reference ? 503 : 403, {}];
    const data = this.payments.filter(({ metadata }) => !reference || metadata?.reference === reference);
    return [200, { data, has_more: false }];
  }

  listener = async (request, response) => {
    const [status, body] = (await this.#answer(request)) ?? [];
    if (!status) return request.socket.destroy();
    response.sendDate = false;
    response.writeHead(status, this.hasDate ? { date: new Date(this.now).toUTCString() } : {});
    response.end(typeof body === "string" ? body : JSON.stringify(body));
  };
}

export const test = base.extend({
  async bank({ host }, use) {
    const bank = new Bank();
    await use(Object.assign(bank, { url: await host(bank.listener) }));
  },
  /** Makes a payer as a new process would, on the test's one journal. */
  payer: ({ bank, folder }, use) =>
    use(({ url = bank.url, apiKey = "sk_first_key", ...options } = {}) =>
      createPayer({
        provider: httpProvider({ url, apiKey }),
        folder,
        keyLifetimeSeconds: 86_400,
        attempts: 1,
        ...options,
      }),
    ),
  payerCli: ({ bank, cli, folder }, use) =>
    use((args, { env, input } = {}) =>
      cli(["payer", ...args], {
        input,
        env: { ONCEPROOF_URL: bank.url, ONCEPROOF_API_KEY: "sk_first_key", ONCEPROOF_STATE: folder, ...env },
      }),
    ),
});
