import { hash } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { isObject } from "../../base/json.ts";
import { Problem, reasonOf } from "../../base/problem.ts";
import type { Config } from "../config/schema.ts";
import { tolerances } from "../config/tolerances.ts";
import { baseUrl, parseUrl } from "../config/urls.ts";
import { readValue } from "../http/body.ts";
import type { HttpClient, Incoming } from "../http/client.ts";
import { readBody } from "../http/read-body.ts";
import type { Arrival, Sink } from "./sink.ts";
import { errorAnswer, forwardedAnswer, matchRoute, statedAnswer } from "./sink-answers.ts";

export interface SinkServer {
  /** What the target is told. */
  url: string;
  /** The last few requests, each with its answer. */
  asked: string[];
  close(): Promise<void>;
}

const ID = /\d|^(?=.{20})\w+_[a-z]*[A-Z]/;
const ASKED_SHOWN = 8;
const SHOWN_CHARACTERS = 2000;

function idIn({ text }: Incoming): string | undefined {
  const value = readValue(text);
  return isObject(value) && value.id && typeof value.id !== "object" ? String(value.id) : undefined;
}

function addressOf(listen: string): { host: string; port: number } {
  if (listen === "auto") return { host: "127.0.0.1", port: 0 };
  const whole = /^:?\d+$/.test(listen) ? `127.0.0.1:${listen.replace(":", "")}` : listen;
  const { hostname, port, protocol } = parseUrl(whole.includes("://") ? whole : `http://${whole}`, "sink address");
  if (protocol === "https:") {
    throw new Problem("The sink listens on plain HTTP. Give `sink: { listen, url }` behind a TLS proxy.");
  }
  return { host: hostname === "localhost" ? "127.0.0.1" : hostname.replace(/[[\]]/g, ""), port: Number(port || 80) };
}

/** The method and the path, with `*` for each step that is an id. */
function routeOf({ method, url = "" }: IncomingMessage): string {
  const steps = url.replace(/\?.*/, "").split("/");
  return `${method} ${steps.map((step) => (ID.test(step) && !/^v\d+$/.test(step) ? "*" : step)).join("/")}`;
}

/** A client picks a new multipart boundary for each attempt, so the boundary is no part of the request's content. */
function removeBoundary(body: string, contentType: string = ""): string {
  const boundary = /^multipart\/.*\bboundary="?([^";]+)/i.exec(contentType)?.[1];
  return boundary ? body.replaceAll(`--${boundary}`, "--") : body;
}

export async function serveSink(
  sink: Sink,
  setting: NonNullable<Config["sink"]>,
  http: HttpClient,
): Promise<SinkServer> {
  const {
    url,
    listen = url ?? "auto",
    reply,
    key: keyName,
    routes = [],
    forward,
  } = typeof setting === "string" ? { listen: setting } : setting;
  const address = addressOf(listen);
  const mock = forward && baseUrl(forward, "/");
  const asked: string[] = [];

  const serve = async (request: IncomingMessage, response: ServerResponse): Promise<void> => {
    const gone = new Promise<undefined>((resolve) => response.on("close", () => resolve(undefined)));
    const body = await readBody(request, request.headers["content-encoding"], tolerances.deliveryBytes);
    const { method, headers, rawHeaders, url = "" } = request;
    const key = keyName === false ? undefined : headers[(keyName ?? "Idempotency-Key").toLowerCase()]?.toString();
    const account = hash(
      "sha256",
      String(Object.entries(headers).filter(([name]) => /authorization|account|api-?key/.test(name))),
    );
    const matched = matchRoute(routes, request);
    const [route, isPause] = [
      matched ? `${method} ${matched.route.match.trim().split(/\s+/).at(-1)}` : routeOf(request),
      !matched && /\/hold\/?(\?|$)/.test(url),
    ];

    const isUnrouted = routes.length > 0 && !matched && !mock && !isPause;
    let workAnswer: Incoming | undefined;
    const work: Arrival["work"] = async (marker, keyRecord) => {
      const stated = matched?.route.reply;
      if (mock && stated === undefined && !isPause) workAnswer = await forwardedAnswer(mock, request, body, http);
      else workAnswer = keyRecord?.response ?? statedAnswer(stated ?? reply ?? { ok: true }, matched, marker);
      if (keyRecord) keyRecord.response = workAnswer;
      return matched || mock ? idIn(workAnswer) : undefined;
    };
    const result = await sink.receive({
      route,
      head: [url, ...rawHeaders].join("\n"),
      body: removeBoundary(body, headers["content-type"]),
      isForm: headers["content-type"]?.includes("form-urlencoded"),
      isPause,
      isApart: routes.length > 0 || Boolean(mock),
      isUnrouted,
      isUncounted: matched?.route.counts === false,
      key,
      keyField: (!key && keyName) || undefined,
      account,
      gone,
      work,
    });
    if (result === "cut") return void response.destroy();
    const answer = result === "sent" ? (workAnswer as Incoming) : errorAnswer(result);
    const unknown = isUnrouted ? ", since no route fits it:" : "";
    asked.push(
      `${method} ${url.slice(0, SHOWN_CHARACTERS)} got ${answer.status}${unknown} ${answer.text.slice(0, SHOWN_CHARACTERS)}`,
    );
    if (asked.length > ASKED_SHOWN) asked.shift();
    response.statusCode = answer.status;
    response.setHeaders(new Map(Object.entries(answer.headers))).end(answer.text);
  };
  // The target's idle connections are never closed from here, which could lose a delivery that is on its way.
  const server = createServer({ keepAliveTimeout: 0, maxHeaderSize: 128 * 1024 }, (request, response) => {
    serve(request, response).catch(() => response.destroy());
  });
  await once(server.listen(address), "listening").catch((error) => {
    throw new Problem(
      `The sink cannot listen on ${listen}: ${reasonOf(error)}. Free that port, or set another \`sink\`.`,
    );
  });

  const { port, family } = server.address() as AddressInfo;
  const host = /^(0\.0\.0\.0|::)$/.test(address.host)
    ? "127.0.0.1"
    : family === "IPv6"
      ? `[${address.host}]`
      : address.host;
  return {
    url: (url ?? (listen.includes("://") ? listen : `http://${host}:${port}`)).replace(/\/+$/, ""),
    asked,
    async close() {
      server.close().closeAllConnections();
      await once(server, "close");
    },
  };
}
