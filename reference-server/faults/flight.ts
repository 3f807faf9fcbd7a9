import { randomInt } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { json } from "../http.ts";
import type { Terms } from "../once.ts";
import type { Replacement } from "../parts.ts";
import type { Entry } from "../store.ts";
import { after, answering, type Fault, forgetful, forgettingAfter, storing, withoutHeader } from "./fault.ts";

const waiting =
  (factor: number): Replacement =>
  ({ terms }) => ({ terms: { ...terms, waitMs: terms.waitMs * factor } });

/** What happens to a finished send's claim when its caller has gone. */
const onHangUp =
  (ending: "release" | "abandon"): Replacement =>
  (clean) => ({
    once: (store, claim, terms, send, call) => {
      const finish: typeof store.finish = async (...result) => {
        if (!call.request.socket.destroyed) await store.finish(...result);
        else if (ending === "release") await store.release(claim);
      };
      return clean.once({ ...store, finish }, claim, terms, send, call);
    },
  });

/** One new key in every `period` is read, and claimed a millisecond later. */
const checkingThenSetting = (period: number): Replacement =>
  storing((store) => {
    const [known, racy] = [new Set<string>(), new Map<string, boolean>()];
    return {
      async claim(claim, keepMs) {
        if (!racy.has(claim.id)) racy.set(claim.id, randomInt(period) === 0);
        if (known.has(claim.id) || !racy.get(claim.id)) return store.claim(claim, keepMs);
        await sleep(1);
        known.add(claim.id);
        return void (await store.claim(claim, keepMs));
      },
    };
  });

const lapsing = (afterMs: (terms: Terms) => number): Replacement =>
  storing((store, { terms }) => ({
    async claim(claim, keepMs) {
      const entry = await store.claim(claim, keepMs);
      return entry && !entry.reply && entry.ageMs > afterMs(terms) ? undefined : entry;
    },
  }));

export const flightFaults: Fault[] = [
  {
    name: "check-then-set",
    rule: "flight.race",
    about: "The key is read, and claimed a millisecond later",
    replace: checkingThenSetting(1),
  },
  {
    name: "rare-race",
    rule: "flight.race",
    about: "The same for one key in six",
    replace: checkingThenSetting(6),
  },
  {
    name: "no-claim",
    rule: "flight.wait",
    about: "A key counts as used only once its call has ended",
    replace: storing((store) => ({
      claim: (claim, keepMs) => store.claim(claim, keepMs).then((entry) => (entry?.reply ? entry : undefined)),
    })),
  },
  {
    name: "claim-lapses",
    rule: "flight.wait",
    about: "The claim is a lock that lasts for half of the wait",
    replace: lapsing(({ waitMs }) => waitMs / 2),
  },
  {
    name: "lock-of-3-seconds",
    rule: "flight.wait",
    contract: "generic",
    about: "The claim is a lock that lasts for 3 s",
    replace: lapsing(() => 3000),
  },
  { name: "no-wait", rule: "flight.wait", about: "A repeat is refused at once", replace: waiting(0) },
  {
    name: "never-woken",
    rule: "flight.wait",
    about: "A waiter sleeps out the wait, and is refused even though the first call has ended",
    replace: (clean) => ({
      async once(store, claim, terms, send, call) {
        const outcome = await clean.once(store, claim, { ...terms, waitMs: 0 }, send, call);
        return outcome.kind === "in-flight" ? sleep(terms.waitMs, outcome) : outcome;
      },
    }),
  },
  {
    name: "waiter-unmarked",
    rule: "flight.wait",
    about: "A repeat that had to wait gets its replay with no marker",
    replace: (clean) => ({
      async once(store, claim, terms, send, call) {
        const now = await clean.once(store, claim, { ...terms, waitMs: 0 }, send, call);
        if (now.kind !== "in-flight") return now;
        const later = await clean.once(store, claim, terms, send, call);
        return later.kind === "replay" ? { ...later, kind: "first" } : later;
      },
    }),
  },
  { name: "wait-too-short", rule: "flight.timeout", about: "The wait is 40% of the contract's", replace: waiting(0.4) },
  {
    name: "wait-endless",
    rule: "flight.timeout",
    about: "A repeat waits for as long as it takes",
    replace: waiting(1e3),
  },
  {
    name: "wait-from-first-call",
    rule: "flight.wait",
    about: "The wait is counted from the first call, so a late repeat is refused too soon",
    replace: (clean) => ({
      async once(store, claim, terms, send, call) {
        const entry = await store.claim(claim, terms.keepMs);
        if (!entry) await store.release(claim);
        const slackMs = terms.waitMs / 10;
        const waitMs = Math.min(terms.waitMs, terms.waitMs - (entry?.ageMs ?? 0) + slackMs);
        return clean.once(store, claim, { ...terms, waitMs: waitMs < 2 * slackMs ? 0 : waitMs }, send, call);
      },
    }),
  },
  {
    name: "no-retry-after",
    rule: "flight.timeout",
    about: "The refusal has no Retry-After",
    replace: answering("in-flight", (reply) => withoutHeader(reply, "retry-after")),
  },
  {
    name: "waiter-frees-claim",
    rule: "flight.timeout",
    about: "A waiter that gives up frees the key",
    replace: forgettingAfter("in-flight"),
  },
  {
    name: "waiter-takes-claim",
    rule: "flight.timeout",
    about: "A waiter that gives up sends by itself",
    replace: after("in-flight", async (_store, _claim, _terms, send) => ({ kind: "first", ...(await send()) })),
  },
  {
    name: "refusal-stored",
    rule: "flight.timeout",
    about: "The refusal becomes the key's reply",
    replace: (clean, settings) => {
      const store = forgetful(clean.store);
      const keep = after("in-flight", async (_, claim, { keepMs }) => {
        store.forget(claim.id);
        await store.claim(claim, keepMs);
        return void (await store.finish(claim, clean.answer({ kind: "in-flight" })));
      });
      return { store, ...keep(clean, settings) };
    },
  },
  {
    name: "waiter-not-compared",
    rule: "flight.different",
    about: "A call that finds the key in flight waits, and replays without comparing bodies",
    replace: storing((store) => {
      const waited = new WeakSet<object>();
      return {
        async claim(claim, keepMs): Promise<Entry | undefined> {
          const entry = await store.claim(claim, keepMs);
          if (entry && !entry.reply) waited.add(claim);
          return entry && waited.has(claim) ? { ...entry, fingerprint: claim.fingerprint } : entry;
        },
      };
    }),
  },
  {
    name: "hang-up-frees-key",
    rule: "flight.lost-response",
    about: "A hang-up cancels the saving of the reply, and frees the key",
    replace: onHangUp("release"),
  },
  {
    name: "hang-up-leaves-claim",
    rule: "flight.lost-response",
    about: "A hang-up leaves the key in flight",
    replace: onHangUp("abandon"),
  },
  {
    name: "in-flight-is-500",
    rule: "flight.clean",
    contract: "generic",
    about: "A repeat in flight breaks a unique constraint, and gets a 500",
    replace: answering("in-flight", () => json(500, { message: "duplicate key value violates unique constraint" })),
  },
];
