import jsonpointer from "jsonpointer";
import { type Json, type JsonObject, type Place, places } from "../../base/json.ts";
import type { Contract } from "../../spec/contract.ts";
import { onlyAcknowledges } from "../../spec/terms.ts";
import { wordingOf } from "../http/body.ts";
import type { Reply } from "./call.ts";
import { isAcknowledgement, isInFlight, isSuccess, likenessOf, matches, NOT_YET } from "./reply.ts";

export type Seen = Pick<Reply, "status" | "headers" | "text" | "value"> &
  Partial<Pick<Reply, "call" | "isDownstreamRefusal">>;

/**
 * What a repeat's reply shows by itself. A `duplicate` says that the key is used, without naming the first result.
 * Where it is `unclear`, only a count of sends can tell.
 */
export type Relation = "replay" | "duplicate" | "new" | "refusal" | "unclear";

/** How this target's replays are told from its new sends. Contracts seldom say where an id is, so it is learnt. */
export interface Signs {
  /** Where a reply names its resource, within `fieldsOf`. */
  id?: string;
  /** A new send might have the same value there, so an equal one does not show a replay. */
  isIdGuessed?: boolean;
  /** A header that was seen on a replay, and not on a first reply. */
  replayHeader?: { header: string; value: string };
  /** The likeness of what a plain repeat gets, if that names no result and no new send gets it. */
  duplicate?: string;
  /** The same call under a new key is refused, so a success for it can only be a replay. */
  isTwinRefused?: boolean;
}

/** The words of a text that have a digit in them, each named by its place and by the word before it. */
function wordsOf(text: string): JsonObject {
  const words = text.slice(0, 4000).match(/[\w-]+(?:[.:]\d[\w-]*)*/g) ?? [];
  const found = words.flatMap((word, at) => (/\d/.test(word) ? [{ word, before: words[at - 1] ?? "" }] : []));
  return Object.fromEntries(found.map(({ word, before }, nth) => [`${nth} ${before.replace(/.*\d.*/, "")}`, word]));
}

/** All of a reply that may name a resource. */
export function fieldsOf({ value, headers }: Seen): JsonObject {
  return {
    body: typeof value === "string" ? wordsOf(value) : value,
    location: headers.location ?? null,
    headers: Object.fromEntries(Object.entries(headers).filter(([name]) => name.endsWith("-id"))),
  };
}

export function valueAt(reply: Seen, pointer: string): string | undefined {
  const found: Json | undefined = jsonpointer.get(fieldsOf(reply), pointer);
  return found === undefined || typeof found === "object" ? undefined : String(found);
}

export const idOf = (reply: Seen, { id }: Signs): string | undefined =>
  id === undefined ? undefined : valueAt(reply, id);

export function hasReplayHeader({ headers }: Seen, wanted: Signs["replayHeader"]): boolean {
  return (
    wanted !== undefined && headers[wanted.header.toLowerCase()]?.trim().toLowerCase() === wanted.value.toLowerCase()
  );
}

/** A reply names a resource if the id is one of its values, or a word of one, or ends its Location. */
export function names(reply: Seen, id: string): boolean {
  const word = new RegExp(`(?<![\\w-])${id.replace(/\W/g, "\\$&")}(?![\\w-])`);
  return places({ ...fieldsOf(reply), body: reply.value }).some(({ name, value }) => {
    if (typeof value === "object") return false;
    return String(value) === id ? !/^(status|code)/i.test(name) : typeof value === "string" && word.test(value);
  });
}

/** The reply is what this target gives a repeat in place of the first result. */
export function isDuplicate(reply: Seen, { duplicate }: Signs, { replay }: Contract): boolean {
  const isStated = replay.kind === "refusal" && replay.reply !== undefined && matches(reply, replay.reply);
  return isStated || (duplicate !== undefined && likenessOf(reply) === duplicate);
}

const isSameContent = ({ call }: Seen, { call: other }: Seen): boolean =>
  call !== undefined && call.marker === other?.marker && call.fields.app === other.fields.app;

export function relation(first: Seen, reply: Seen, signs: Signs, contract: Contract): Relation {
  if (onlyAcknowledges(contract)) return "unclear";
  const id = idOf(first, signs);
  if (!isSuccess(reply)) {
    if (reply.status < 500 && id !== undefined && names(reply, id)) return "replay";
    return isDuplicate(reply, signs, contract) ? "duplicate" : "refusal";
  }
  if (hasReplayHeader(reply, signs.replayHeader)) return "replay";
  if (isDuplicate(reply, signs, contract)) return "duplicate";
  if (signs.isTwinRefused && (id === undefined || signs.isIdGuessed) && isSameContent(first, reply)) return "replay";
  if (id === undefined) return signs.replayHeader ? "new" : "unclear";
  const own = idOf(reply, signs);
  if (own !== id) return own === undefined ? "unclear" : "new";
  return signs.isIdGuessed ? "unclear" : "replay";
}

export const isKnown = (found: Relation): boolean => found === "replay" || found === "duplicate";

const SAYS_NOT_YET = /in.?(progress|flight)|still (running|processing)|being (processed|handled)|concurrent/i;

/** The reply may only mean that the key's first call has not quite ended. */
export function saysNotYet(reply: Seen, signs: Signs, contract: Contract, first?: Seen): boolean {
  if (reply.isDownstreamRefusal || isDuplicate(reply, signs, contract)) return false;
  if (reply.status === 202) return first?.status !== 202 && signs.id !== undefined && idOf(reply, signs) === undefined;
  if (reply.status < 400 || (first && relation(first, reply, signs, contract) === "replay")) return false;
  return matches(reply, NOT_YET) || isInFlight(reply, contract) || SAYS_NOT_YET.test(wordingOf(reply.text));
}

const SAYS_FAILED = /unknown|indeterminate|reconcil|abandon|interrupt|declined|fail(ed|ure)/i;

/** The reply says that the work failed or is in doubt, where a plain call's does not. */
export const saysFailed = (reply: Seen, plain: Seen): boolean =>
  SAYS_FAILED.test(reply.text) && !SAYS_FAILED.test(plain.text);

/** The reply tells the caller that its work is done. A sender of webhooks reads no body, so there any 2xx does. */
export function saysDone(reply: Seen, plain: Seen, contract: Contract): boolean {
  return onlyAcknowledges(contract)
    ? isAcknowledgement(reply, contract)
    : isSuccess(reply) && !saysFailed(reply, plain);
}

/**
 * The reply says "in progress". A 503 that does not say so may be a stored error, and a 409 may be how the target
 * answers any `repeat`, or say that the thing exists or that its outcome is unknown.
 */
export function isStuck(reply: Seen, repeat: Seen | undefined, signs: Signs, contract: Contract): boolean {
  const isUsual = repeat !== undefined && likenessOf(reply) === likenessOf(repeat);
  if (isUsual || !saysNotYet(reply, signs, contract) || SAYS_FAILED.test(reply.text)) return false;
  if (SAYS_NOT_YET.test(wordingOf(reply.text))) return true;
  if (contract.inFlight) return isInFlight(reply, contract);
  return reply.status < 500 && reply.status !== repeat?.status && !/exist|duplicate/i.test(reply.text);
}

const TIME_NAME = /time|date|_at$|At$|^at$|created|updated|expire|elapsed|duration|latency|took|ms$|remaining/i;

export function isTime({ name, value }: Place): boolean {
  const number = typeof value === "number" || typeof value === "string" ? Number(value) : Number.NaN;
  const isNear = (unit: number): boolean => Math.abs(number * unit - Date.now()) < 864e5 * 7;
  return (
    TIME_NAME.test(name) || isNear(1) || isNear(1000) || (typeof value === "string" && /\d\d:\d\d:\d\d/.test(value))
  );
}
