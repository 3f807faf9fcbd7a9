import type { ServerResponse } from "node:http";
import type { JsonObject } from "../base/json.ts";
import type { Contract } from "../spec/contract.ts";
import type { Spec } from "../spec/read-contract.ts";
import { onlyAcknowledges } from "../spec/terms.ts";
import { answer } from "./answer.ts";
import type { Api, Call } from "./api.ts";
import { eventsApi } from "./api-events.ts";
import { payoutsApi } from "./api-payouts.ts";
import { pushApi } from "./api-push.ts";
import { resourceApi } from "./api-resource.ts";
import { type App, authenticator, DEMO_APPS } from "./apps.ts";
import { parseBody } from "./body.ts";
import type { Drain } from "./drain.ts";
import { fingerprint } from "./fingerprint.ts";
import { type Gateway, gatewayAt } from "./gateway.ts";
import { admit, attempt, handle } from "./handle.ts";
import { type Reply, type Request, write } from "./http.ts";
import { type Carried, keyExtractor, keyValidator, readKey } from "./key.ts";
import { type Limiter, limiter, type RateLimit } from "./limit.ts";
import { type Attempt, type Outcome, once, type Terms } from "./once.ts";
import type { Claim, Store } from "./store.ts";
import { validator } from "./validate.ts";

export interface Settings {
  spec: Spec;
  store: Store;
  apps?: App[];
  rateLimit?: RateLimit | false;
  /** Where sends are posted. */
  sinkUrl?: string;
  /** Is told of all that is under way, so that it can wait for it. */
  drain?: Drain;
}

/** The server, as the parts that `handle.ts` puts in order. */
export interface Parts {
  contract: Contract;
  terms: Terms;
  basePath: string;
  api: Api;
  store: Store;
  gateway: Gateway;
  /** Waits for work that goes on after its call is answered. */
  drain: Drain | undefined;
  authenticate(request: Request): App;
  limit: Limiter;
  parse(request: Request): JsonObject;
  extractKey(request: Request, body: JsonObject): Carried;
  isValidKey(key: string): boolean;
  readKey(carried: Carried, isValid: (key: string) => boolean): string | undefined;
  validate(call: Call): void;
  scope(call: Call, key: string, carried: Carried): string;
  fingerprint(call: Call): string;
  once(store: Store, claim: Claim, terms: Terms, send: () => Promise<Attempt>, call: Call): Promise<Outcome>;
  attempt(parts: Parts, call: Call): Promise<Attempt>;
  answer(outcome: Outcome): Reply;
  handle(parts: Parts, request: Request): Promise<Reply>;
  read(parts: Parts, request: Request, read: NonNullable<Api["read"]>): Promise<Reply>;
  write(reply: Reply, response: ServerResponse): void;
}

/** Makes another server out of the clean one. */
export type Replacement = (clean: Parts, settings: Settings) => Partial<Parts>;

const APIS: Record<string, (spec: Spec) => Api> = { xulo: pushApi, payouts: payoutsApi };
const DEFAULT_LIFETIME_SECONDS = 24 * 60 * 60;

function termsOf({ inFlight, retention }: Contract): Terms {
  const lifetimeMs = (retention?.seconds ?? DEFAULT_LIFETIME_SECONDS) * 1000;
  const keepMs = lifetimeMs + (retention?.refusal?.seconds ?? 0) * 1000;
  return { waitMs: (inFlight?.waitSeconds ?? 0) * 1000, lifetimeMs, keepMs };
}

export function cleanParts({ spec, store, apps = DEMO_APPS, rateLimit, sinkUrl, drain }: Settings): Parts {
  const { contract } = spec;
  const api = (APIS[contract.name] ?? (onlyAcknowledges(contract) ? eventsApi : resourceApi))(spec);
  const isPerEndpoint = contract.scope.endpoint === "separate";

  return {
    contract,
    terms: termsOf(contract),
    basePath: "",
    api,
    store,
    gateway: gatewayAt(sinkUrl, drain?.cutOff),
    drain,
    authenticate: authenticator(spec.operation, apps),
    limit: limiter(store, rateLimit),
    parse: ({ text }) => parseBody(text, spec.operation.encoding),
    extractKey: keyExtractor(contract),
    isValidKey: keyValidator(contract),
    readKey: (carried, isValid) => readKey(contract, carried, isValid),
    validate: validator(spec, api),
    // As JSON, no app and key can spell another app's name for a key.
    scope: ({ app, request }, key) => JSON.stringify(isPerEndpoint ? [app.id, key, request.url] : [app.id, key]),
    fingerprint: ({ request, body }) =>
      contract.otherBody === "replay" ? "any" : fingerprint(request.url, body, contract.equality),
    once,
    attempt,
    answer: (outcome) => answer(contract, outcome),
    handle,
    read: (parts, request, read) => admit(parts, request, (app) => read.answer(parts, app, request)),
    write,
  };
}
