import jsonpointer from "jsonpointer";
import { DEMO_APPS } from "../apps.ts";
import type { Fault } from "./fault.ts";

export const scopeFaults: Fault[] = [
  {
    name: "one-key-space",
    rule: "scope.app",
    about: "All apps share one key space",
    replace: (clean) => ({ scope: (call, key, carried) => clean.scope({ ...call, app: DEMO_APPS[0] }, key, carried) }),
  },
  {
    name: "one-lock",
    rule: "scope.app",
    about: "Records are per app, and the lock is named by the key alone",
    replace: (clean) => {
      const holders = new Map<string, string>();
      return {
        async once(store, claim, terms, send, call) {
          const lock = claim.id.replace(call.app.id, "");
          if ((holders.get(lock) ?? claim.id) !== claim.id) return { kind: "in-flight" };
          const locked: typeof send = () => {
            holders.set(lock, claim.id);
            return send().finally(() => holders.delete(lock));
          };
          return clean.once(store, claim, terms, locked, call);
        },
      };
    },
  },
  {
    name: "replays-before-auth",
    rule: "scope.auth",
    about: "A known key is replayed before the credentials are checked",
    replace: (clean) => {
      const credentials = new Map<unknown, string | undefined>();
      return {
        async handle(parts, request) {
          const key = request.headers["idempotency-key"];
          const refused = await clean.handle(parts, request);
          if (refused.status < 300) credentials.set(key, request.headers.authorization);
          if (refused.status !== 401 || !key || !credentials.has(key)) return refused;
          return clean.handle(parts, {
            ...request,
            headers: { ...request.headers, authorization: credentials.get(key) },
          });
        },
      };
    },
  },
  {
    name: "event-known-by-object",
    rule: "scope.event",
    contract: "webhook",
    about: "An event is a duplicate if any earlier event was about its object",
    replace: (clean) => ({
      scope: (call, key, carried) => clean.scope(call, jsonpointer.get(call.body, "/data/object/id") ?? key, carried),
    }),
  },
  {
    name: "path-left-out",
    rule: "scope.endpoint",
    contract: "acp",
    about: "The path and the query are in neither the record's name nor its fingerprint",
    replace: (clean) => ({ handle: (parts, request) => clean.handle(parts, { ...request, url: "/" }) }),
  },
];
