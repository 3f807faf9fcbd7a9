import type { Replacement } from "../parts.ts";
import { after, type Fault, forgetful, storing } from "./fault.ts";

const keeping =
  (factor: number): Replacement =>
  ({ terms }) => ({ terms: { ...terms, lifetimeMs: terms.lifetimeMs * factor, keepMs: terms.keepMs * factor } });

const evicting = (name: string, size: number): Fault => ({
  name,
  rule: "expiry.kept",
  about: `Only the newest ${size} keys are kept`,
  replace: (clean, settings) => {
    const store = forgetful(clean.store);
    const ids: string[] = [];
    const evict = after("first", async (_, { id }) =>
      ids.push(id) > size ? store.forget(ids.shift() as string) : undefined,
    );
    return { store, ...evict(clean, settings) };
  },
});

export const expiryFaults: Fault[] = [
  { name: "kept-minutes", rule: "expiry.kept", about: "The hours are taken for minutes", replace: keeping(1 / 60) },
  { name: "kept-an-hour-less", rule: "expiry.kept", about: "Keys go an hour early", replace: keeping(23 / 24) },
  evicting("cache-evicts", 200),
  evicting("tiny-cache", 25),
  { name: "never-expires", rule: "expiry.freed", about: "Seconds are taken for milliseconds", replace: keeping(1000) },
  {
    name: "renewed-by-repeats",
    rule: "expiry.freed",
    about: "Each replay starts the key's lifetime again",
    replace: (clean) => {
      const store = forgetful(clean.store);
      return {
        store,
        async once(_, claim, terms, send, call) {
          const outcome = await clean.once(store, claim, terms, send, call);
          if (outcome.kind !== "replay") return outcome;
          store.forget(claim.id);
          await Promise.all([store.claim(claim, terms.keepMs), store.finish(claim, outcome.reply)]);
          return outcome;
        },
      };
    },
  },
  {
    name: "fingerprint-outlives-reply",
    rule: "expiry.freed",
    about: "The reply expires, and the fingerprint does not",
    replace: storing((store) => {
      const fingerprints = new Map<string, string>();
      return {
        async claim(claim, keepMs) {
          const fingerprint = fingerprints.get(claim.id) ?? claim.fingerprint;
          fingerprints.set(claim.id, fingerprint);
          return fingerprint === claim.fingerprint ? store.claim(claim, keepMs) : { fingerprint, ageMs: 0 };
        },
      };
    }),
  },
  {
    name: "not-kept-anew",
    rule: "expiry.freed",
    about: "An expired key is taken as new, and its new reply is never stored",
    replace: storing((store) => {
      const used = new Set<string>();
      return {
        finish: (claim, reply) =>
          used.has(claim.id) ? store.release(claim) : store.finish(claim, reply).then(() => void used.add(claim.id)),
      };
    }),
  },
];
