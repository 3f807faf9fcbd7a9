import { setTimeout as sleep } from "node:timers/promises";
import jsonpointer from "jsonpointer";
import { isJsonNumber } from "../../base/exact-number.ts";
import { isContainer, type Json, type JsonObject } from "../../base/json.ts";
import { parseExactJson } from "../../base/json-text.ts";
import { Problem, reasonOf } from "../../base/problem.ts";
import { carriersFor } from "../../spec/carriers.ts";
import { keyMaker } from "../../spec/keys.ts";
import type { Helper } from "../../spec/operation.ts";
import { fill, fillHeaders, fillText } from "../../spec/template.ts";
import type { Settings } from "../config/settings.ts";
import { tolerances } from "../config/tolerances.ts";
import { contentTypeOf, readValue, writeBody } from "./body.ts";
import { type HttpClient, type Incoming, type Outgoing, retryAfterMs } from "./client.ts";
import type { Pacer } from "./pacer.ts";
import type { SavedValue } from "./saved-secrets.ts";

/** A request of `setup` or `before` got no reply that could be used. */
export class HelperFailed extends Problem {
  /** Absent if there was no reply at all. */
  readonly status: number | undefined;

  constructor(message: string, status?: number) {
    super(message);
    this.status = status;
  }
}

export interface Helping {
  /** How a message names it, such as `setup[0]`. */
  name: string;
  settings: Settings;
  http: HttpClient;
  pacer: Pacer;
  origin: string;
  /** The app's headers, with their placeholders. */
  headers: Record<string, string>;
  values: JsonObject;
}

const SHOWN_CHARACTERS = 600;

function requestOf(helper: Helper, { settings, origin, headers, values }: Helping): Outgoing {
  const { contract, operation } = settings;
  const { method = "POST", path, body } = helper;
  const isLikeForm = operation.encoding === "form" && !helper.encoding && !helper.contentType;
  const media = { encoding: "json" as const, ...(isLikeForm && operation), ...helper };
  // Its own operation may require a key.
  const carrier = carriersFor(contract).find(({ name }) => name === "header" && method !== "GET");
  const keyed = carrier?.put({ path, headers: {}, body: {} }, keyMaker(contract)()).headers;
  const own = Object.entries(helper.headers ?? {}).map(([name, value]) => [name.toLowerCase(), value]);
  const all = {
    ...headers,
    ...keyed,
    ...(body && { "content-type": contentTypeOf(media) }),
    ...Object.fromEntries(own),
  };
  return {
    method,
    url: origin + fillText(path, values, encodeURIComponent),
    headers: fillHeaders(all, values),
    body: body && writeBody(fill(body, values), media),
    isFresh: true,
    timeoutMs: tolerances.replyMs,
  };
}

/** Waits as a 429 says, and rides out a moment of overload. */
async function sendPatiently(request: Outgoing, { http, pacer }: Helping): Promise<Incoming> {
  for (let [startedAt, restMs] = [performance.now(), tolerances.overloadBackoff.firstMs as number]; ; restMs *= 2) {
    const done = await pacer.take("timed");
    const reply = await http.send(request).finally(done);
    const limitMs = reply.status === 429 ? tolerances.limitedMs : reply.status === 503 ? tolerances.overloadMs : 0;
    const waitMs = retryAfterMs(reply) || Math.min(restMs, tolerances.limitBackoff.longestMs);
    if (performance.now() + waitMs > startedAt + limitMs) return reply;
    await sleep(waitMs);
  }
}

function valueIn({ headers, text }: Incoming, source: NonNullable<Helper["save"]>[string]): Json | undefined {
  if (typeof source === "string") {
    const value = readValue(text, parseExactJson);
    return source === "" ? value : isContainer(value) ? jsonpointer.get(value, source) : undefined;
  }
  if ("header" in source) return headers[source.header.toLowerCase()];
  const pairs = (headers["set-cookie"] ?? "").split(/, (?=[^\s;,=]+=)/).map((cookie) => cookie.split(";")[0] as string);
  return pairs.findLast((pair) => pair.startsWith(`${source.cookie}=`))?.slice(source.cookie.length + 1);
}

/** Makes one request of `setup` or `before`, and returns what it saves. `onSaved` is told of each before any is shown. */
export async function callHelper(
  helper: Helper,
  helping: Helping,
  onSaved: (saved: SavedValue) => void,
): Promise<JsonObject> {
  const request = requestOf(helper, helping);
  helping.settings.secrets.resourceIds.addOwnUrls(request.url);
  const show = (text: string = ""): string =>
    helping.settings.secrets.excerpt(text, SHOWN_CHARACTERS).replace(/\s+/g, " ");
  const failed = (what: string, reply: string, status?: number): HelperFailed =>
    new HelperFailed(
      `\`${helping.name}\` ${what}\n  Request: ${request.method} ${request.url} ${show(request.body)}\n  Reply:   ${reply}`,
      status,
    );
  const reply = await sendPatiently(request, helping).catch((error) =>
    Promise.reject(failed("got no reply. Check the URL, and that the target is running.", `none (${reasonOf(error)})`)),
  );
  const refuse = (what: string): HelperFailed => failed(what, `${reply.status} ${show(reply.text)}`, reply.status);
  if (reply.status >= 400) throw refuse("was refused.");

  helping.settings.secrets.resourceIds.addIdFields(reply.text);
  const saved = Object.entries(helper.save ?? {}).map(([name, source]) => ({
    name,
    source,
    value: valueIn(reply, source),
  }));
  const isText = (value: unknown): boolean => isJsonNumber(value) || (typeof value === "string" && value !== "");
  for (const { name, source, value } of saved) if (isText(value)) onSaved({ name, source, text: String(value) });
  const odd = saved.find(({ value }) => !isText(value));
  if (!odd) return Object.fromEntries(saved.map(({ name, value }) => [name, value as Json]));
  const place =
    typeof odd.source === "string" ? odd.source || "the body" : `the ${Object.entries(odd.source).flat().join(" ")}`;
  throw refuse(
    `cannot save ${odd.name}, since ${place} is ${odd.value === undefined || odd.value === "" ? "not in the reply" : "not text or a number"}.`,
  );
}
