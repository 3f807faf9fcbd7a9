import { randomUUID } from "node:crypto";
import { stringify } from "lossless-json";
import type { JsonObject } from "../base/json.ts";
import type { Spec } from "../spec/read-contract.ts";
import type { Api } from "./api.ts";
import { NotSent } from "./gateway.ts";
import { json, Refusal } from "./http.ts";
import { encodeEntry, getIndexName, getLedgerName, isFailedEntry, parsePosition, renderEntry } from "./ledger.ts";
import type { Records } from "./store.ts";

const PAGE_SIZE = 100;

interface LedgerQuery {
  appId: string;
  /** Only entries after this position are read. */
  afterPosition: number;
  batchSize: number;
}

type LedgerEntries = AsyncGenerator<{ position: number; entry: string }>;

async function* readLedger(store: Records, { appId, afterPosition, batchSize }: LedgerQuery): LedgerEntries {
  for (let offset = afterPosition; ; offset += batchSize) {
    const entries = await store.range(getLedgerName(appId), offset, batchSize);
    yield* entries.map((entry, index) => ({ position: offset + index + 1, entry }));
    if (entries.length < batchSize) return;
  }
}

async function* readReference(store: Records, { appId, afterPosition }: LedgerQuery, reference: string): LedgerEntries {
  const index = await store.range(getIndexName(appId, reference), 0, 2 ** 31);
  const positions = index.map(Number).filter((position) => position > afterPosition);
  for (const position of positions.sort((a, b) => a - b)) {
    const entries = await store.range(getLedgerName(appId), position - 1, 1);
    yield* entries.map((entry) => ({ position, entry }));
  }
}

/** Returns the JSON of one page, without the failed entries. */
async function renderPage(entries: LedgerEntries, limit: number): Promise<string> {
  const payouts: string[] = [];
  for await (const { position, entry } of entries) {
    if (!isFailedEntry(entry)) payouts.push(renderEntry(position, entry));
    if (payouts.length > limit) break;
  }
  return `{"data":[${payouts.slice(0, limit)}],"has_more":${payouts.length > limit}}`;
}

/** A payouts provider: it pays, looks up by reference, and lists in pages. */
export function payoutsApi({ operation: request }: Spec): Api {
  return {
    async send({ gateway, store: { ledger } }, { app, body }) {
      const { supplier, amount, currency, metadata } = body;
      const payout = {
        appId: app.id,
        reference: String((metadata as JsonObject).reference),
        fieldsJson: stringify({ supplier, amount, currency, metadata }) as string,
        token: randomUUID(),
      };
      // The entry is written before the send, so that no crash or outage can leave a payment unlisted.
      const position = await ledger.addPayout(payout);
      try {
        await gateway(body);
      } catch (error) {
        await ledger.resolvePayout(payout, error instanceof NotSent ? "failed" : "unknown");
        throw error;
      }
      await ledger.resolvePayout(payout, "paid");
      return { ...json(201, null), body: renderEntry(position, encodeEntry(payout, "paid")) };
    },

    read: {
      path: request.path ?? "/",
      async answer({ store }, app, { url }) {
        const parameters = new URL(url, "http://localhost").searchParams;
        const reference = parameters.get("reference");
        const cursor = parameters.get("starting_after");
        const limit = Math.min(Number(parameters.get("limit") || PAGE_SIZE), PAGE_SIZE);
        const afterPosition = cursor ? parsePosition(cursor) : 0;
        if (!Number.isInteger(limit) || limit < 1) {
          throw new Refusal({ status: 400, text: "limit is a number from 1." });
        }
        if (Number.isNaN(afterPosition)) {
          throw new Refusal({ status: 400, text: "starting_after is not the id of a payout." });
        }

        const query = { appId: app.id, afterPosition, batchSize: limit + 1 };
        const entries = reference ? readReference(store, query, reference) : readLedger(store, query);
        return { ...json(200, null), body: await renderPage(entries, limit) };
      },
    },
  };
}
