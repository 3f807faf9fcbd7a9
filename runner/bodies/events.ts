import { type Body, isObject, type Json, type JsonObject, merge } from "../../base/json.ts";
import { newMarker } from "../../base/random.ts";
import { uuidOf } from "../../spec/template.ts";

/** The changes that turn a webhook's event into one of another type about the same object. */
export interface OtherEvent {
  /** A JSON merge patch. */
  body: JsonObject;
  /** By lower-case name. */
  headers: Record<string, string>;
  /** The sender is known to send it before the object reaches the state that the tested event reports. */
  isEarlierState: boolean;
}

const TYPE_FIELDS = ["type", "event", "event_type", "eventType", "topic", "action"];
const TYPE_HEADER = /(topic|event|event-(type|name|key))$/;
const EARLIER_SECONDS = 60;

/** By Stripe event type: the type that precedes it, and the fields of `data.object` at that time. */
const EARLIER_STRIPE_EVENTS = new Map<Json | undefined, [type: string, fields: JsonObject]>([
  ["payment_intent.succeeded", ["payment_intent.processing", { status: "processing", amount_received: 0 }]],
  ["charge.succeeded", ["charge.pending", { status: "pending" }]],
  ["invoice.paid", ["invoice.finalized", { status: "open" }]],
  ["invoice.payment_succeeded", ["invoice.finalized", { status: "open" }]],
  ["checkout.session.async_payment_succeeded", ["checkout.session.completed", { payment_status: "unpaid" }]],
  ["payout.paid", ["payout.created", { status: "pending" }]],
]);

/** Returns `type` with another last word, as `order.created` for `order.paid`. */
const createOtherType = (type: string): string =>
  type.replace(/[A-Za-z]*$/, (word) => (word === "created" ? "updated" : "created"));

/** Returns an event of another type than that of `body` and `headers`, or `undefined` if they state no type. */
export function deriveOtherEvent(body: Body, headers: Record<string, string>): OtherEvent | undefined {
  const fields = isObject(body) ? body : {};
  // A receiver may ignore an event that is no newer than the last one about its object.
  const earlierTime: JsonObject =
    typeof fields.created === "number" ? { created: fields.created - EARLIER_SECONDS } : {};
  const otherHeaders = Object.fromEntries(
    Object.entries(headers)
      .filter(([name]) => TYPE_HEADER.test(name))
      .map(([name, type]) => [name, createOtherType(type)]),
  );
  const [earlierType, object] = EARLIER_STRIPE_EVENTS.get(fields.type) ?? [];
  if (earlierType && object)
    return {
      body: { ...earlierTime, type: earlierType, data: { object } },
      headers: otherHeaders,
      isEarlierState: true,
    };

  const otherFields = Object.fromEntries(
    TYPE_FIELDS.flatMap((name) => (typeof fields[name] === "string" ? [[name, createOtherType(fields[name])]] : [])),
  );
  if (Object.keys({ ...otherFields, ...otherHeaders }).length === 0) return undefined;
  return { body: merge(earlierTime, otherFields) as JsonObject, headers: otherHeaders, isEarlierState: false };
}

/** Returns `body` about another object: each `id` field has a new marker, and every other field keeps `marker`. */
export function replaceObjectIds(body: Body, marker: string): Body {
  const otherMarker = newMarker();
  const replaceIn = (value: Json, name?: string): Json => {
    if (Array.isArray(value)) return value.map((item) => replaceIn(item));
    if (isObject(value))
      return Object.fromEntries(Object.entries(value).map(([field, child]) => [field, replaceIn(child, field)]));
    if (name !== "id" || typeof value !== "string") return value;
    return value.replaceAll(marker, otherMarker).replaceAll(uuidOf(marker), uuidOf(otherMarker));
  };
  return replaceIn(body) as Body;
}
