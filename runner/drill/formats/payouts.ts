import * as z from "zod";
import { parseJson } from "../../../base/json-text.ts";
import type { ReplyPattern } from "../../../spec/contract.ts";
import { loadContract } from "../../../spec/load.ts";
import type { Payment, ProviderCall, ProviderModule, ProviderReply, ProviderRequest } from "./format.ts";

const { contract } = loadContract("payouts");
const PAGE_SIZE = 100;

const newPayout = z.object({
  supplier: z.string().min(1),
  amount: z.int().min(1),
  currency: z.string().regex(/^[A-Za-z]{3}$/),
  metadata: z.looseObject({ reference: z.string().min(1), invoice: z.string().optional() }),
});

const error = (status: number, message: string): ProviderReply => ({ status, body: { message } });

const shown = ({ number, supplier, amount, currency, reference, invoice, extra }: Payment): object => ({
  id: `pay_${number}`,
  status: "paid",
  supplier,
  amount,
  currency,
  metadata: { reference, invoice, ...extra },
});

function create({ headers, body }: ProviderRequest): ProviderCall {
  const key = headers["idempotency-key"];
  if (key && !/^[ -~]{1,255}$/.test(key)) {
    return error(400, contract.key.invalid?.text ?? "");
  }
  const parsed = newPayout.safeParse(parseJson(body));
  if (!parsed.success) {
    const [issue] = parsed.error.issues;
    return error(400, `${issue?.path.join(".") || "The body"}: ${issue?.message}`);
  }
  const { metadata, ...money } = parsed.data;
  const { reference, invoice, ...extra } = metadata;
  return {
    pay: { ...money, reference, invoice, extra },
    key,
    paid: (payment, isReplay) => ({
      status: 201,
      headers: isReplay ? { "idempotent-replay": "true" } : undefined,
      body: shown(payment),
    }),
  };
}

function list({ query }: ProviderRequest): ProviderCall {
  const limit = Math.min(Number(query.get("limit") || PAGE_SIZE), PAGE_SIZE);
  const cursor = query.get("starting_after");
  const after = cursor ? Number(/^pay_([1-9]\d*)$/.exec(cursor)?.[1]) : 0;
  if (!Number.isInteger(limit) || limit < 1) return error(400, "limit is a number from 1.");
  if (Number.isNaN(after)) return error(400, "starting_after is not the id of a payout.");
  return {
    lookup: { reference: query.get("reference") || undefined },
    found(payments) {
      const later = payments.filter(({ number }) => number > after);
      return { status: 200, body: { data: later.slice(0, limit).map(shown), has_more: later.length > limit } };
    },
  };
}

/** The API of `spec/payouts.openapi.yaml`. */
export const payouts: ProviderModule = {
  name: "payouts",
  keyLifetimeSeconds: contract.retention?.seconds ?? 0,
  requiresRetryAfter: true,
  error,
  otherBody: error(422, (contract.otherBody as ReplyPattern).text ?? ""),
  read(request) {
    const { method, path, headers, apiKey } = request;
    if (path !== "/v1/payouts" || !["POST", "GET", "HEAD"].includes(method)) return undefined;
    if (headers.authorization?.replace(/^bearer +/i, "Bearer ") !== `Bearer ${apiKey}`) {
      return error(401, "These credentials are not valid.");
    }
    return method === "POST" ? create(request) : list(request);
  },
};
