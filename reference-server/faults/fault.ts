import { isObject, type Json, type JsonObject } from "../../base/json.ts";
import type { RuleId } from "../../spec/rules/all.ts";
import type { Call } from "../api.ts";
import type { Reply } from "../http.ts";
import type { Outcome } from "../once.ts";
import type { Parts, Replacement } from "../parts.ts";
import type { Store } from "../store.ts";

export interface Fault {
  name: string;
  /** The rule that catches it. */
  rule: RuleId;
  about: string;
  /** The contract to show it under, where the default one has no such clause. */
  contract?: string;
  /** Terms to state on top of that contract. */
  override?: JsonObject;
  replace: Replacement;
}

/** Replaces some operations of the store. */
export function storing(change: (store: Store, clean: Parts) => Partial<Store>): Replacement {
  return (clean) => ({ store: { ...clean.store, ...change(clean.store, clean) } });
}

/** Changes the reply to one kind of outcome. */
export function answering(kind: Outcome["kind"], change: (reply: Reply, clean: Parts) => Reply): Replacement {
  return (clean) => ({
    answer: (outcome) => (outcome.kind === kind ? change(clean.answer(outcome), clean) : clean.answer(outcome)),
  });
}

type Step = Parameters<Parts["once"]>;

/** Does something more when a call ends in one kind of outcome. What it returns, if anything, is the new outcome. */
export function after(kind: Outcome["kind"], act: (...step: Step) => Promise<Outcome | undefined>): Replacement {
  return (clean) => ({
    async once(...step) {
      const outcome = await clean.once(...step);
      return (outcome.kind === kind && (await act(...step))) || outcome;
    },
  });
}

/** Fingerprints what `view` makes of the body. */
export function seeing(view: (call: Call) => Json): Replacement {
  return (clean) => ({ fingerprint: (call) => clean.fingerprint({ ...call, body: { view: view(call) } }) });
}

/** Fingerprints the body with `fold` applied to every value in it, innermost first. */
export function folding(fold: (value: Json) => Json): Replacement {
  const deep = (value: Json): Json => {
    if (Array.isArray(value)) return fold(value.map(deep));
    return fold(isObject(value) ? Object.fromEntries(Object.entries(value).map(([k, v]) => [k, deep(v)])) : value);
  };
  return seeing(({ body }) => deep(body));
}

/** Stores each key under what `rename` makes of it. */
export function naming(rename: (key: string) => string): Replacement {
  return (clean) => ({ scope: (call, key, carried) => clean.scope(call, rename(key), carried) });
}

/** A store that can forget any key, as no correct store lets a caller do. */
export function forgetful(store: Store): Store & { forget(id: string): undefined } {
  const generations = new Map<string, number>();
  const name = (id: string): string => `${id}${generations.get(id) ?? 0}`;
  return {
    ...store,
    claim: (claim, keepMs) => store.claim({ ...claim, id: name(claim.id) }, keepMs),
    finish: (claim, reply) => store.finish({ ...claim, id: name(claim.id) }, reply),
    release: (claim) => store.release({ ...claim, id: name(claim.id) }),
    settled: (id, timeoutMs) => store.settled(name(id), timeoutMs),
    forget: (id) => void generations.set(id, (generations.get(id) ?? 0) + 1),
  };
}

/** Forgets a key when a call with it ends in one kind of outcome. */
export function forgettingAfter(kind: Outcome["kind"]): Replacement {
  return (clean, settings) => {
    const store = forgetful(clean.store);
    return { store, ...after(kind, async (_, { id }) => store.forget(id))(clean, settings) };
  };
}

/** Sends although the outcome says that nothing was sent. */
export function sendingAfter(kind: Outcome["kind"], delayMs = 0): Replacement {
  return after(kind, async (_store, _claim, _terms, send) => void setTimeout(send, delayMs));
}

export function withoutHeader(reply: Reply, name: string): Reply {
  const kept = Object.entries(reply.headers).filter(([header]) => header.toLowerCase() !== name.toLowerCase());
  return { ...reply, headers: Object.fromEntries(kept) };
}

export function withFields(reply: Reply, fields: object): Reply {
  return { ...reply, body: JSON.stringify({ ...JSON.parse(reply.body), ...fields }) };
}
