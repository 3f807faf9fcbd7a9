import type { Contract } from "../contract.ts";
import { describeReply } from "../terms.ts";
import { rules } from "./rule.ts";

function repeatGets({ replay: { kind, reply } }: Contract): string {
  if (kind === "same") return "repeats the first status and body (equal as JSON)";
  if (kind === undefined) {
    return "gives a repeat the first result: the same body, or a reply that names the same resource";
  }
  if (kind === "ack") return `acknowledges a repeat with ${reply ? describeReply(reply) : "2xx"}`;
  if (kind === "refusal") return `answers a repeat with ${describeReply(reply ?? { status: "4xx" })}`;
  const status = reply ? describeReply(reply) : kind === "current" ? "2xx" : "4xx";
  return `answers a repeat with ${status}, naming the first call's resource`;
}

export const replayRules = rules([
  {
    id: "replay.once",
    level: "must",
    clause: "replay",
    statement: "never sends a second time under one key, however often and whenever it is repeated",
    needs: ["count"],
    isBasic: true,
    role: "takes second sends",
    explains: ["second send", "later repeat", "forgotten key"],
    cost: "Recipients get the send twice, while every reply looks right.",
    cause: "The handler or a side effect still runs on a replay, or the record is deleted when it is read.",
  },
  {
    id: "replay.response",
    level: "must",
    statedBy: ["replay.kind", "replay.reply"],
    clause: "replay.kind",
    statement: repeatGets,
    isBasic: true,
    explains: ["forgotten key"],
    covers: "repeat's result",
    cost: "A caller that lost the first reply learns a different outcome, or a different id, from its retry.",
    cause: "The reply is built again, not stored, or its status is not stored with it.",
  },
  {
    id: "replay.marker",
    level: "must",
    statedBy: ["replay.marker"],
    clause: "replay.marker",
    statement: ({ replay: { marker } }) =>
      `sets ${marker ? `${marker.header}: ${marker.value}` : "a replay header"} on repeats, and not on the first reply`,
    applies: ({ replay }) => replay.marker !== undefined,
    isBasic: true,
    covers: "replay header",
    cost: "Callers cannot tell a replay from a new send, so they count or log it twice.",
    cause: "The header is missing, misspelt, or added before the first reply is stored.",
  },
  {
    id: "replay.queued",
    level: "must",
    statedBy: ["queued"],
    clause: "queued",
    statement: ({ queued }) =>
      `replays the first ${queued ? describeReply(queued.reply) : "reply"} of a segment send and of a tag send, ` +
      "after each has gone out",
    needs: ["audiences"],
    applies: ({ queued }) => queued !== undefined,
    isBasic: true,
    cost: "A retry of a broadcast gets an unexpected reply, or reaches the whole audience again.",
    cause: "The replay is read from the send's current state, or queued sends bypass the key.",
  },
  {
    id: "replay.headers",
    level: "must",
    clause: "replay",
    statement: "does not send again when a retry has another traceparent, X-Request-Id, User-Agent or Accept-Encoding",
    cost: "Real clients and proxies give each attempt its own trace headers, so their retries are second sends.",
    cause: "A key's record is looked up by the request's headers too, as in a response cache or a hash of the request.",
  },
  {
    id: "replay.bytes",
    level: "should",
    clause: "replay.kind",
    statement: "repeats the body byte for byte (once decoded), with its Content-Type and Location",
    applies: ({ replay }) => replay.kind === undefined || replay.kind === "same",
    isBasic: true,
    cost: "Callers that follow Location, check a signature or compare replies break on a retry.",
    cause: "Only the parsed body is stored, or only some headers.",
  },
]);
