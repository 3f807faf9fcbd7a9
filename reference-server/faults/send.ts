import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { Json } from "../../base/json.ts";
import type { Replacement } from "../parts.ts";
import { type Fault, storing } from "./fault.ts";

const freeing =
  (isFreed: boolean): Replacement =>
  (clean) => ({
    attempt: (parts, call) =>
      clean.attempt(parts, call).then(({ reply }) => ({ reply, free: isFreed && reply.status >= 500 })),
  });

/** Gathers sends for 300 ms, and posts what `listed` makes of them as one request. */
export const batching =
  (listed: (contents: Json[]) => Json): Replacement =>
  ({ gateway }) => {
    let batch: { contents: Json[]; sent: Promise<void> } | undefined;
    const flush = async (contents: Json[]): Promise<void> => {
      await sleep(300);
      batch = undefined;
      await gateway(listed(contents));
    };
    return {
      gateway(content) {
        const contents = batch?.contents ?? [];
        contents.push(content);
        batch ??= { contents, sent: flush(contents) };
        return batch.sent;
      },
    };
  };

export const sendFaults: Fault[] = [
  {
    name: "sends-twice",
    rule: "send.first",
    about: "Every send goes to the gateway twice",
    replace: ({ gateway }) => ({ gateway: (content) => gateway(content).then(() => gateway(content)) }),
  },
  {
    name: "batch-lists-twice",
    rule: "send.first",
    about: "Sends go out in batches, with each one listed twice",
    replace: batching((contents) => ({
      items: [...contents, ...contents].map((content, line) => ({ line, content })),
    })),
  },
  {
    name: "keyed-by-body",
    rule: "send.distinct",
    about: "A body that was sent once is never sent again, whatever its key",
    replace: (clean) => {
      const sent = new Map<string, ReturnType<typeof clean.attempt>>();
      return {
        once: (store, claim, terms, send, call) =>
          clean.once(
            store,
            claim,
            terms,
            () => {
              const attempt = sent.get(claim.fingerprint) ?? send();
              sent.set(claim.fingerprint, attempt);
              return attempt;
            },
            call,
          ),
      };
    },
  },
  {
    name: "keyless-by-body",
    rule: "send.keyless",
    about: "A call with no key gets one made from its body",
    replace: (clean) => ({
      readKey: (carried, isValid) => clean.readKey(carried, isValid) ?? "",
      scope: (call, key, carried) => clean.scope(call, key || clean.fingerprint(call), carried),
    }),
  },
  {
    name: "empty-key-stored",
    rule: "send.keyless",
    about: "The empty key is stored like any other",
    replace: (clean) => ({
      readKey: (carried, isValid) => clean.readKey(carried, isValid) ?? (carried.body === "" ? "" : carried.header),
    }),
  },
  {
    name: "key-optional",
    rule: "send.required",
    contract: "acp",
    about: "A call with no key is carried out",
    replace: (clean) => ({
      readKey: ({ header }, isValid) => clean.readKey({ header: header || randomUUID() }, isValid),
    }),
  },
  {
    name: "claims-before-validating",
    rule: "send.refused",
    about: "A call that is refused as invalid keeps its claim",
    replace: (clean) => ({
      validate: () => {},
      attempt: (parts, call) => {
        clean.validate(call);
        return clean.attempt(parts, call);
      },
    }),
  },
  {
    name: "stuck-after-failure",
    rule: "send.refused",
    about: "A send that failed leaves its key in flight",
    replace: storing(() => ({ release: async () => {} })),
  },
  {
    name: "stuck-after-retries",
    rule: "send.refused",
    about: "A send is tried again for 2 s, and then leaves its key in flight",
    replace: (clean) => ({
      store: { ...clean.store, release: async () => {} },
      async gateway(content) {
        for (const end = Date.now() + 2000; Date.now() < end; await sleep(250)) {
          if (
            await clean.gateway(content).then(
              () => true,
              () => false,
            )
          )
            return;
        }
        return clean.gateway(content);
      },
    }),
  },
  {
    name: "failure-stored",
    rule: "send.failed",
    contract: "acp",
    about: "A 5xx is stored, where the contract says that it never is",
    replace: freeing(false),
  },
  {
    name: "failure-not-stored",
    rule: "send.failed",
    contract: "stripe",
    about: "A 5xx frees its key, where the contract says that it is stored",
    replace: freeing(true),
  },
];
