import type { JsonObject } from "../base/json.ts";
import type { App } from "./apps.ts";
import type { Reply, Request } from "./http.ts";
import type { Parts } from "./parts.ts";
import type { Claim } from "./store.ts";

/** An authenticated request with its parsed body, less the key. */
export interface Call {
  app: App;
  request: Request;
  body: JsonObject;
  /** Set while a call with a key is carried out. */
  claim?: Claim;
}

/** What a server does, with nothing about idempotency in it. */
export interface Api {
  /** Refuses a call that fits the schema and still cannot be carried out. */
  check?(call: Call): void;
  /** Starts its background work, once the server listens. */
  start?(parts: Parts): void;
  /** May reject with `StoreDown` only before anything is sent or queued, since that frees the key. */
  send(parts: Parts, call: Call): Promise<Reply>;
  /** The one GET operation. Its path has `{{name}}` for each parameter. */
  read?: { path: string; answer(parts: Parts, app: App, request: Request): Promise<Reply> };
}
