import type { Payment, ProviderCall, ProviderModule, ProviderReply, ProviderRequest } from "./format.ts";

const PATH = "/v1/transfers";
const CREATE_PARAMETERS =
  /^(amount|currency|description|destination|source_transaction|source_type|transfer_group|metadata(\[.+\])?|expand\[\d*\])$/;
const LIST_PARAMETERS =
  /^(limit|starting_after|ending_before|destination|transfer_group|created(\[(gt|lt)e?\])?|expand\[\d*\])$/;
const CREATED: Record<string, (created: number, bound: number) => boolean> = {
  created: (created, bound) => created === bound,
  "created[gt]": (created, bound) => created > bound,
  "created[gte]": (created, bound) => created >= bound,
  "created[lt]": (created, bound) => created < bound,
  "created[lte]": (created, bound) => created <= bound,
};

function error(
  status: number,
  message: string,
  more?: { type?: string; code?: string; param?: string },
): ProviderReply {
  const type = status >= 500 ? "api_error" : "invalid_request_error";
  const code = { 409: "idempotency_key_in_use", 429: "rate_limit" }[status];
  return { status, body: { error: { type, code, message, ...more } } };
}

const idOf = ({ number }: Payment): string => `tr_${String(number).padStart(24, "0")}`;
const numberOf = (id: string): number => Number(/^tr_(\d{24})$/.exec(id)?.[1]);
const createdOf = ({ at }: Payment): number => Math.floor(at / 1000);
const noSuchTransfer = (status: number, id: string, param: string): ProviderReply =>
  error(status, `No such transfer: '${id}'`, { code: "resource_missing", param });
const notInteger = (param: string, value: string | null): ProviderReply =>
  error(400, `Invalid integer: ${value}`, { code: "parameter_invalid_integer", param });

const shown = (payment: Payment): object => ({
  id: idOf(payment),
  object: "transfer",
  amount: payment.amount,
  amount_reversed: 0,
  balance_transaction: idOf(payment).replace("tr", "txn"),
  created: createdOf(payment),
  currency: payment.currency.toLowerCase(),
  description: null,
  destination: payment.supplier,
  destination_payment: idOf(payment).replace("tr", "py"),
  livemode: false,
  metadata: { invoice: payment.invoice },
  reversals: { object: "list", data: [], has_more: false, url: `${PATH}/${idOf(payment)}/reversals` },
  reversed: false,
  source_transaction: null,
  source_type: "card",
  transfer_group: payment.reference ?? null,
  ...payment.extra,
});

function unknownIn(parameters: URLSearchParams, known: RegExp): ProviderReply | undefined {
  const param = [...parameters.keys()].find((name) => !known.test(name));
  if (param === undefined) return undefined;
  return error(400, `Received unknown parameter: ${param}`, { code: "parameter_unknown", param });
}

function mistakeIn(form: URLSearchParams, key: string = ""): ProviderReply | undefined {
  const param = ["amount", "currency", "destination"].find((name) => !form.get(name));
  if (key.length > 255) return error(400, "An idempotency key may have up to 255 characters.");
  if (param) return error(400, `Missing required param: ${param}.`, { code: "parameter_missing", param });
  if (!/^[1-9]\d{0,14}$/.test(form.get("amount") ?? "")) return notInteger("amount", form.get("amount"));
  if (!/^[a-z]{3}$/i.test(form.get("currency") ?? "")) return error(400, "Invalid currency.", { param: "currency" });
  return unknownIn(form, CREATE_PARAMETERS);
}

function create({ headers, body }: ProviderRequest): ProviderCall {
  const [form, key] = [new URLSearchParams(body), headers["idempotency-key"]];
  const metadata = Object.fromEntries(
    [...form].filter(([name]) => name.startsWith("metadata[")).map(([name, value]) => [name.slice(9, -1), value]),
  );
  return (
    mistakeIn(form, key) ?? {
      pay: {
        reference: form.get("transfer_group") || undefined,
        supplier: form.get("destination") ?? "",
        invoice: metadata.invoice,
        amount: Number(form.get("amount")),
        currency: form.get("currency") ?? "",
        extra: { metadata, description: form.get("description") },
      },
      key,
      paid: (payment, isReplay) => ({
        status: 200,
        headers: { ...(key && { "idempotency-key": key }), ...(isReplay && { "idempotent-replayed": "true" }) },
        body: shown(payment),
      }),
    }
  );
}

/** Newest first, whichever way it is paged. */
function page(payments: Payment[], query: URLSearchParams, limit: number): ProviderReply {
  const [after, before] = [query.get("starting_after"), query.get("ending_before")];
  const found = payments
    .filter((one) => [...query].every(([name, bound]) => CREATED[name]?.(createdOf(one), Number(bound)) ?? true))
    .filter(({ number }) => (!after || number < numberOf(after)) && (!before || number > numberOf(before)));
  const data = (before ? found.slice(0, limit) : found.slice(-limit)).toReversed().map(shown);
  return { status: 200, body: { object: "list", url: PATH, has_more: found.length > limit, data } };
}

function list({ query }: ProviderRequest): ProviderCall {
  const limit = Number(query.get("limit") ?? 10);
  const cursors = ["starting_after", "ending_before"].filter((name) => query.get(name));
  const lost = cursors.find((name) => Number.isNaN(numberOf(query.get(name) ?? "")));
  const badTime = Object.keys(CREATED).find((name) => !/^-?\d+$/.test(query.get(name) ?? "0"));
  if (!Number.isInteger(limit) || limit < 1) return notInteger("limit", query.get("limit"));
  if (badTime) return notInteger(badTime, query.get(badTime));
  if (cursors.length > 1) return error(400, "You may only specify one of starting_after and ending_before.");
  if (lost) return noSuchTransfer(400, query.get(lost) ?? "", lost);
  return (
    unknownIn(query, LIST_PARAMETERS) ?? {
      lookup: { reference: query.get("transfer_group") || undefined, supplier: query.get("destination") || undefined },
      found: (payments) => page(payments, query, Math.min(limit, 100)),
    }
  );
}

const retrieve = (id: string): ProviderCall => ({
  lookup: {},
  found(payments) {
    const found = payments.find(({ number }) => number === numberOf(id));
    return found ? { status: 200, body: shown(found) } : noSuchTransfer(404, id, "id");
  },
});

/** Stripe's transfers, as its SDKs speak them. */
export const stripe: ProviderModule = {
  name: "stripe",
  keyLifetimeSeconds: 24 * 60 * 60,
  error,
  otherBody: error(
    400,
    "Keys for idempotent requests can only be used with the same parameters they were first used with.",
    {
      type: "idempotency_error",
    },
  ),
  read(request) {
    const { method, path, headers, apiKey } = request;
    const [route, id] = /^(?:POST \/v1\/transfers|GET \/v1\/transfers(?:\/([^/]+))?)$/.exec(`${method} ${path}`) ?? [];
    if (!route) return undefined;
    if (![`Bearer ${apiKey}`, `Basic ${btoa(`${apiKey}:`)}`].includes(headers.authorization ?? "")) {
      return error(401, "Invalid API Key provided.");
    }
    return method === "POST" ? create(request) : id ? retrieve(id) : list(request);
  },
};
