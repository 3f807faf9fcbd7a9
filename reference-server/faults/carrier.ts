import { Refusal } from "../http.ts";
import type { Carried } from "../key.ts";
import type { Replacement } from "../parts.ts";
import { StoreDown } from "../store.ts";
import { type Fault, seeing } from "./fault.ts";

export function reading(view: (carried: Carried) => Carried): Replacement {
  return (clean) => ({ readKey: (carried, isValid) => clean.readKey(view(carried), isValid) });
}

export const carrierFaults: Fault[] = [
  {
    name: "header-ignored",
    rule: "carrier.header",
    about: "Only the body's key is read",
    replace: reading(({ body }) => ({ body })),
  },
  {
    name: "body-ignored",
    rule: "carrier.body",
    about: "Only the header's key is read",
    replace: reading(({ header }) => ({ header })),
  },
  {
    name: "query-ignored",
    rule: "carrier.query",
    about: "Only the header's key is read, and not the query's",
    contract: "generic",
    override: { key: { query: "request_id" } },
    replace: reading(({ header }) => ({ header })),
  },
  {
    name: "path-ignored",
    rule: "carrier.path",
    about: "The id in the path is not taken for a key",
    contract: "generic",
    override: { key: { path: "txn" }, request: { path: "/orders/{{txn}}" } },
    replace: reading(() => ({})),
  },
  {
    name: "goes-on-without-store",
    rule: "carrier.header",
    about: "The store is down, and calls go ahead unprotected",
    replace: (clean) => ({
      store: { ...clean.store, claim: () => Promise.reject(new StoreDown()) },
      once: (store, claim, terms, send, call) =>
        clean.once(store, claim, terms, send, call).catch(async () => ({ kind: "first", ...(await send()) })),
    }),
  },
  {
    name: "both-refused",
    rule: "carrier.both",
    about: "A call with both carriers is refused even when they agree",
    replace: reading(({ header, body }) => ({ header, body: header && body ? `${body}x` : body })),
  },
  {
    name: "header-wins",
    rule: "carrier.differ",
    about: "When the carriers differ, the header's key is used",
    replace: reading(({ header, body }) => (header ? { header } : { body })),
  },
  {
    name: "differ-wrong-text",
    rule: "carrier.differ",
    about: "Carriers that differ get the right status with another text",
    replace: reading((carried) => {
      const { header, body } = carried;
      if (header && body && header !== body) throw new Refusal({ status: 422, text: "Bad key." });
      return carried;
    }),
  },
  {
    name: "key-space-per-carrier",
    rule: "carrier.switch",
    about: "Header keys and body keys are stored apart",
    replace: (clean) => ({ scope: (call, key, carried) => clean.scope(call, key + !carried.header, carried) }),
  },
  {
    name: "key-in-fingerprint",
    rule: "carrier.switch-replays",
    about: "The body's key field is part of its fingerprint",
    replace: seeing(({ body, request }) => [body, request.text.includes("idempotency_key")]),
  },
];
