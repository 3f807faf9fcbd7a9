import { createHmac } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { Agent } from "undici";
import * as z from "zod";
import { mismatchOf } from "./finding.ts";
import { extrasOf, type Payout, quoted } from "./payout.ts";
import { type Account, KeyConflictError, type Payment, type Provider, Refused, RetryAfter } from "./provider.ts";

const MAX_REPLY_BYTES = 16 * 1024 * 1024;
const PAGE_TRIES = 4;

/** Payments that were made by hand may have no metadata, and must not make the list unreadable. */
const label = z.union([z.string(), z.number().transform(String)]).nullish();
const fields = z.object({
  id: z.string(),
  // The API promises a status, so a payment with none is not taken for paid.
  status: z.string().catch("none"),
  supplier: z.string(),
  amount: z.number(),
  currency: z.string(),
  metadata: z.looseObject({ reference: label, invoice: label }).nullish(),
});
const payment = fields.transform(({ metadata, ...rest }): Payment => {
  const { reference, invoice, ...extras } = metadata ?? {};
  return { ...rest, reference: reference ?? "", invoice: invoice ?? "", extras };
});
const page = z.object({ data: z.array(payment), has_more: z.boolean() });
const receipt = fields.partial({ supplier: true, amount: true, currency: true }).extend({ status: z.string() });

/** Enough of a hash to notice another key, and too little to get the key from. */
function accountOf(url: string, apiKey: string): Account | undefined {
  if (!URL.canParse(url)) return undefined;
  const { origin, pathname } = new URL(url);
  const address = origin + pathname.replace(/\/+$/, "");
  return { address, fingerprint: createHmac("sha256", address).update(apiKey).digest("hex").slice(0, 8) };
}

export interface HttpOptions {
  url: string;
  apiKey: string;
  /** For each request; 30 s by default. */
  timeoutMs?: number;
}

/** A provider that speaks `spec/payouts.openapi.yaml`. */
export function httpProvider({ url, apiKey, timeoutMs = 30_000 }: HttpOptions): Provider {
  let dispatcher: Agent | undefined;
  let lastDate: { told: number; wall: number; steady: number } | undefined;

  /** The last `Date`, run on. The steady clock stops while the machine sleeps, and the wall clock can be set back. */
  const providerTime = (): number | undefined =>
    lastDate && lastDate.told + Math.floor(Math.max(Date.now() - lastDate.wall, performance.now() - lastDate.steady));

  async function call<T>(
    schema: z.ZodType<T>,
    query: Record<string, string>,
    post?: { key: string; body: object },
  ): Promise<T> {
    // Loading this takes longer than all the rest of a step that makes no request.
    const undici = await import("undici");
    dispatcher ??= new undici.Agent({ maxResponseSize: MAX_REPLY_BYTES });
    const { statusCode, headers, body } = await undici.request(`${url.replace(/\/+$/, "")}/v1/payouts`, {
      dispatcher,
      query,
      method: post ? "POST" : "GET",
      headers: {
        authorization: `Bearer ${apiKey}`,
        ...(post && { "content-type": "application/json", "idempotency-key": post.key || undefined }),
      },
      body: post && JSON.stringify(post.body),
      signal: AbortSignal.timeout(timeoutMs),
    });
    const date = Date.parse(String(headers.date));
    if (!Number.isNaN(date)) lastDate = { told: date, wall: Date.now(), steady: performance.now() };
    const text = await body.text();
    const seen = `the provider answered ${statusCode} ${text.replaceAll(apiKey, "[key]").slice(0, 200)}`.trim();
    const told = String(headers["retry-after"]);
    const seconds = /^\d+(\.\d+)?$/.test(told)
      ? Number(told)
      : (Date.parse(told) - (providerTime() ?? Date.now())) / 1000;
    if (statusCode >= 400 && !Number.isNaN(seconds)) throw new RetryAfter(seconds, seen);
    if (post && statusCode === 422) throw new KeyConflictError(seen);
    if (statusCode >= 400 && statusCode < 500 && ![408, 409, 425, 429].includes(statusCode)) throw new Refused(seen);
    try {
      if (statusCode < 300) return schema.parse(JSON.parse(text));
    } catch {
      // A 200 from a proxy or a maintenance page is no answer either.
    }
    throw new Error(seen);
  }

  async function* pages(filter: Record<string, string>, tries: number): AsyncGenerator<Payment> {
    for (let [cursor, failures] = [{} as Record<string, string>, 0]; ; ) {
      const found = await call(page, { ...filter, limit: "100", ...cursor }).catch(async (error) => {
        const waitMs = error instanceof RetryAfter ? error.seconds * 1000 : 100 * 2 ** failures;
        if (++failures >= tries || error instanceof Refused || waitMs > 60_000) throw error;
        await sleep(waitMs);
      });
      if (!found) continue;
      const last = found.data.at(-1)?.id;
      if (last === cursor.starting_after && (last || found.has_more)) {
        throw new Error("the provider's list does not move on from page to page");
      }
      yield* found.data;
      if (!found.has_more) return;
      if (last === undefined) throw new Error("the provider's list has an empty page before its end");
      [cursor, failures] = [{ starting_after: last }, 0];
    }
  }

  async function send(payout: Payout, key: string): Promise<{ id: string; status: string }> {
    const { id, supplier, invoice, amount, currency } = payout;
    // A provider acts on a field such as `iban` at the top. Only its copy in the metadata is sure to come back in a lookup.
    const extras = extrasOf(payout);
    const body = { ...extras, supplier, amount, currency, metadata: { reference: id, invoice, ...extras } };
    const { metadata, ...reply } = await call(receipt, {}, { key, body });
    const labels = { reference: metadata?.reference ?? undefined, invoice: metadata?.invoice ?? undefined };
    // A provider that does not compare bodies replays whatever it first did under this key.
    if (labels.reference !== undefined && labels.reference !== id) {
      throw new KeyConflictError(`the provider replayed the payment with the reference ${quoted(labels.reference)}`);
    }
    const mismatch = mismatchOf(payout, { ...reply, ...labels, extras: metadata ?? {} });
    if (mismatch) throw new Error(`the provider answered with another payment, with the ${mismatch}`);
    return reply;
  }

  return {
    send,
    async lookup(reference) {
      const found: Payment[] = [];
      for await (const one of pages({ reference }, 1)) {
        if (one.reference !== reference) throw new Error("it gave another payout's payment");
        found.push(one);
      }
      return found;
    },
    list: () => pages({}, PAGE_TRIES),
    providerTime,
    tiedTo: accountOf(url, apiKey),
  };
}
