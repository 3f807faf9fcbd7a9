import { isDeepStrictEqual } from "node:util";
import { isObject, type Json, places } from "../../base/json.ts";
import { hasRawNumber, parseJson, writeJson } from "../../base/json-text.ts";
import type { Contract, ReplyPattern } from "../../spec/contract.ts";
import { wordingOf } from "../http/body.ts";
import type { Incoming } from "../http/client.ts";
import type { Reply } from "./call.ts";

/** A 303 says that the work is done, and where its result is. */
export const isSuccess = ({ status }: Pick<Incoming, "status">): boolean =>
  (status >= 200 && status < 300) || status === 303;
/** What a gateway or an overloaded server answers, whatever the call was. */
export const isOutage = ({ status }: Incoming): boolean => status >= 502 && status <= 504;
export const tookMs = ({ at, until }: Reply): number => until - at;

const dateOf = ({ headers }: Reply): number => Date.parse(headers.date ?? "");

/** How much further the target's Date header went between two replies than real time did. */
export const secondsAhead = (first: Reply, later: Reply): number =>
  (dateOf(later) - dateOf(first) - (later.until - first.at)) / 1000;

/** A reply in a line: its status and the start of its body. */
export function summary({ status, excerpt }: Reply): string {
  return `${status} ${excerpt.slice(0, 240).replace(/\s+/g, " ")}${excerpt.length > 240 ? "…" : ""}`.trim();
}

function hasFields(value: Json | undefined, wanted: Json): boolean {
  // A response is matched by value, so 10.50 in a pattern is parsed as a response's number is.
  if (!isObject(wanted)) return isDeepStrictEqual(value, hasRawNumber(wanted) ? parseJson(writeJson(wanted)) : wanted);
  return isObject(value) && Object.entries(wanted).every(([name, child]) => hasFields(value[name], child));
}

type Received = Pick<Reply, "status" | "headers" | "value">;

export function hasStatus({ status }: Received, pattern: ReplyPattern): boolean {
  return [pattern.status]
    .flat()
    .some((one) => one === status || one === (isSuccess({ status }) ? "2xx" : `${Math.floor(status / 100)}xx`));
}

function hasText({ value }: Received, text: string): boolean {
  return places(value).some((place) => typeof place.value === "string" && place.value.includes(text));
}

/** A contract does not fix the shape of a body, so its text and fields may be anywhere in it. */
export function matches(reply: Received, pattern: ReplyPattern): boolean {
  const { headers = {}, text, body } = pattern;
  return (
    hasStatus(reply, pattern) &&
    Object.entries(headers).every(([name, value]) => reply.headers[name.toLowerCase()]?.trim() === value) &&
    (text === undefined || hasText(reply, text)) &&
    (body === undefined || places(reply.value).some(({ value }) => hasFields(value, body)))
  );
}

/** Returns whether a webhook's sender takes `reply` for success: only a 2xx, unless the contract states another reply. */
export function isAcknowledgement(reply: Received, { replay }: Contract): boolean {
  return (reply.status >= 200 && reply.status < 300) || (replay.reply !== undefined && matches(reply, replay.reply));
}

/** What a reply says, whichever call it is about. */
export const likenessOf = ({ status, text }: Incoming): string => `${status} ${wordingOf(text)}`;

export const resembles = (one: Incoming, other: Incoming): boolean => likenessOf(one) === likenessOf(other);

/** Every refusal that a contract describes. */
export function refusalsOf({ key, otherBody, inFlight, retention }: Contract): ReplyPattern[] {
  const all = [
    key.missing,
    key.invalid,
    key.notString,
    key.differ,
    otherBody,
    inFlight?.reply,
    retention?.refusal?.reply,
  ];
  return all.filter((pattern) => typeof pattern === "object");
}

/** A 429 says nothing about the contract, unless it is one of the contract's own replies or has the text of one. */
export function isLimited(reply: Received, contract: Contract): boolean {
  const isOwn = (pattern: ReplyPattern): boolean =>
    pattern.text === undefined ? pattern.status !== "4xx" && matches(reply, pattern) : hasText(reply, pattern.text);
  return reply.status === 429 && !refusalsOf(contract).some(isOwn);
}

/** The statuses by which APIs say "not yet", for a contract that names none. */
export const NOT_YET: ReplyPattern = { status: [409, 423, 425, 429, 503] };

export function isInFlight(reply: Received, { inFlight }: Contract): boolean {
  return matches(reply, inFlight?.reply ?? NOT_YET);
}
