import { withHeaders } from "../http.ts";
import type { Replacement } from "../parts.ts";
import { after, answering, type Fault, forgetful, sendingAfter, storing, withFields, withoutHeader } from "./fault.ts";

const scopedBy =
  (header: string): Replacement =>
  (clean) => ({ scope: (call, key, carried) => clean.scope(call, key, carried) + call.request.headers[header] });

/** Each reply echoes its request, and the store drops a record with a reply over 64 KB. */
const droppingLargeReplies: Replacement = (clean, settings) => ({
  api: {
    ...clean.api,
    send: async (parts, call) => withFields(await clean.api.send(parts, call), { request: call.request.text }),
  },
  ...storing((store) => ({
    finish: (claim, reply) => (reply.body.length > 64 * 1024 ? store.release(claim) : store.finish(claim, reply)),
  }))(clean, settings),
});

export const replayFaults: Fault[] = [
  {
    name: "replay-sends",
    rule: "replay.once",
    about: "The reply is replayed, and the work runs again",
    replace: sendingAfter("replay"),
  },
  {
    name: "replay-sends-later",
    rule: "replay.once",
    about: "The reply is replayed, and the work runs again a second later",
    replace: sendingAfter("replay", 1000),
  },
  {
    name: "replay-notifies",
    rule: "replay.once",
    about: "Each replay makes another downstream call, with none of the content in it",
    replace: (clean, settings) =>
      after("replay", async () => void (await clean.gateway({ event: "order.created" })))(clean, settings),
  },
  {
    name: "forgets-after-two-replays",
    rule: "replay.once",
    about: "A key is forgotten after its second replay",
    replace: (clean, settings) => {
      const store = forgetful(clean.store);
      const replayed = new Set<string>();
      const count = after("replay", async (_, { id }) =>
        replayed.delete(id) ? store.forget(id) : void replayed.add(id),
      );
      return { store, ...count(clean, settings) };
    },
  },
  {
    name: "large-reply-not-saved",
    rule: "replay.once",
    about: "Replies echo their requests, and one over 64 KB is not saved",
    replace: droppingLargeReplies,
  },
  {
    name: "scoped-by-trace",
    rule: "replay.headers",
    about: "Each traceparent has its own key space",
    replace: scopedBy("traceparent"),
  },
  {
    name: "scoped-by-encoding",
    rule: "replay.headers",
    about: "Replies are stored for each Accept-Encoding, as in a response cache",
    replace: scopedBy("accept-encoding"),
  },
  {
    name: "replay-is-200",
    rule: "replay.response",
    about: "A first call gets 201, and its replay 200",
    replace: answering("first", (reply) => (reply.status === 200 ? { ...reply, status: 201 } : reply)),
  },
  {
    name: "replay-new-timestamp",
    rule: "replay.response",
    about: "Every reply has the time of now in it, in whole seconds",
    replace: (clean) => ({
      answer: (outcome) => withFields(clean.answer(outcome), { created: Math.floor(Date.now() / 1000) }),
    }),
  },
  {
    name: "marker-missing",
    rule: "replay.marker",
    about: "Replays are not marked",
    replace: answering("replay", (reply, { contract }) => withoutHeader(reply, contract.replay.marker?.header ?? "")),
  },
  {
    name: "marker-misspelt",
    rule: "replay.marker",
    about: "The marker is Idempotency-Replay",
    replace: (clean) => ({
      answer: (outcome) =>
        outcome.kind === "replay"
          ? withHeaders(outcome.reply, { "Idempotency-Replay": "true" })
          : clean.answer(outcome),
    }),
  },
  {
    name: "marker-on-first",
    rule: "replay.marker",
    about: "First replies are marked too",
    replace: answering("first", (reply, clean) => clean.answer({ kind: "replay", reply })),
  },
  {
    name: "queued-shows-progress",
    rule: "replay.queued",
    about: "A queued send's replay shows its current state",
    replace: (clean) => ({
      async once(store, claim, terms, send, call) {
        const outcome = await clean.once(store, claim, terms, send, call);
        if (outcome.kind !== "replay" || outcome.reply.status !== 202) return outcome;
        const status = await store.get(`${call.app.id}:${JSON.parse(outcome.reply.body).id}`);
        return { ...outcome, reply: withFields(outcome.reply, { status }) };
      },
    }),
  },
  {
    name: "queued-replay-is-200",
    rule: "replay.queued",
    about: "A 202 is replayed as 200",
    replace: answering("replay", (reply) => (reply.status === 202 ? { ...reply, status: 200 } : reply)),
  },
  {
    name: "location-lost",
    rule: "replay.bytes",
    about: "Replays have no Location",
    replace: answering("replay", (reply) => withoutHeader(reply, "location")),
  },
  {
    name: "replay-respelt",
    rule: "replay.bytes",
    about: "The stored reply is written as JSON anew",
    replace: answering("replay", (reply) => ({ ...reply, body: JSON.stringify(JSON.parse(reply.body), null, 1) })),
  },
];
