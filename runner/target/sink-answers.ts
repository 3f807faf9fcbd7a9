import { randomUUID } from "node:crypto";
import type { IncomingMessage } from "node:http";
import { unescape as percentDecode } from "node:querystring";
import type { Body, JsonObject } from "../../base/json.ts";
import { writeJson } from "../../base/json-text.ts";
import { reasonOf } from "../../base/problem.ts";
import { newMarker } from "../../base/random.ts";
import { fill, fillHeaders, fillText } from "../../spec/template.ts";
import type { Route } from "../config/schema.ts";
import { tolerances } from "../config/tolerances.ts";
import type { HttpClient, Incoming } from "../http/client.ts";
import type { SinkError } from "./sink-errors.ts";

export interface Matched {
  route: Route;
  /** The values of its named steps. */
  steps: JsonObject;
}

const NAMED_STEP = /^(?::|\{\{?)([\w.-]+)\}*$/;
const NOT_PASSED_ON =
  /^(host|connection|keep-alive|transfer-encoding|content-length|content-encoding|accept-encoding|expect)$/;

const stepsOf = (path: string): string[] => path.replace(/\?.*/, "").split("/").filter(Boolean);

/** The first route that fits a request. One with no method fits any. */
export function matchRoute(routes: Route[], { method, url = "" }: IncomingMessage): Matched | undefined {
  const given = stepsOf(url);
  for (const route of routes) {
    const [path = "", verb] = route.match.trim().split(/\s+/).reverse();
    const wanted = stepsOf(path);
    const fits = wanted.every((step, at) => step === "*" || NAMED_STEP.test(step) || step === given[at]);
    if (!fits || wanted.length !== given.length || (verb && verb.toUpperCase() !== method)) continue;
    const named = wanted.flatMap((step, at) =>
      NAMED_STEP.test(step) ? [[step.replace(NAMED_STEP, "$1"), percentDecode(given[at] ?? "")]] : [],
    );
    return { route, steps: Object.fromEntries(named) };
  }
  return undefined;
}

export const errorAnswer = ({ status, type, message }: SinkError): Incoming => ({
  status,
  headers: { "content-type": "application/json" },
  text: JSON.stringify({ error: { type, message } }),
});

/** A reply from the config. A request with no marker gets a new one, so that its ids are still its own. */
export function statedAnswer(reply: unknown, matched: Matched | undefined, marker: string = newMarker()): Incoming {
  const values = { ...matched?.steps, marker, uuid: randomUUID() };
  const { status = 200, headers = {} } = matched?.route ?? {};
  const own = Object.entries(fillHeaders(headers, values)).map(([name, value]) => [name.toLowerCase(), value]);
  return {
    status,
    headers: {
      "content-type": typeof reply === "string" ? "text/plain" : "application/json",
      ...Object.fromEntries(own),
    },
    text: typeof reply === "string" ? fillText(reply, values) : writeJson(fill(reply as Body, values)),
  };
}

const passedOn = (headers: object): Record<string, string> =>
  Object.fromEntries(
    Object.entries(headers).flatMap(([name, value]) => (NOT_PASSED_ON.test(name) ? [] : [[name, String(value)]])),
  );

/** What the user's own mock answers. */
export async function forwardedAnswer(
  to: string,
  request: IncomingMessage,
  body: string,
  http: HttpClient,
): Promise<Incoming> {
  const { method = "GET", url = "/", headers } = request;
  // The request's path is added as text, so that it cannot name another host.
  const outgoing = {
    method,
    url: `${to}/${url.replace(/^\//, "")}`,
    headers: passedOn(headers),
    body: body || undefined,
  };
  return http.send({ ...outgoing, isFresh: true, timeoutMs: tolerances.replyMs }).then(
    (reply) => ({ ...reply, headers: passedOn(reply.headers) }),
    (error) =>
      errorAnswer({
        status: 502,
        type: "api_error",
        message: `The mock of \`sink.forward\` gave no reply: ${reasonOf(error)}`,
      }),
  );
}
