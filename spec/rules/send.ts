import { describeReply, onlyAcknowledges } from "../terms.ts";
import { rules } from "./rule.ts";

export const sendRules = rules([
  {
    id: "send.first",
    level: "must",
    clause: "request",
    statement: "answers a first call with 2xx and sends it once",
    needs: ["count"],
    isBasic: true,
    role: "takes lost sends",
    explains: ["anything"],
    cost: "Every call is sent more than once, with no retry involved.",
    cause: "Two code paths both send, or the send is retried after it succeeded.",
  },
  {
    id: "send.distinct",
    level: "must",
    clause: "key",
    statement: ({ otherKey }) => `takes ${otherKey ? "two bodies" : "one body"} under two keys as two sends`,
    isBasic: true,
    cost: "A second, intended send of the same content is dropped while its caller is told that it went out.",
    cause: "The record is looked up by the body, not by the key.",
  },
  {
    id: "send.keyless",
    level: "should",
    clause: "key",
    statement: "never merges calls that have no key, or an empty one (refusing an empty one is fine)",
    // A provider's event always has its id, and so does a path.
    applies: (contract) => !contract.key.missing && contract.key.path === undefined && !onlyAcknowledges(contract),
    isBasic: true,
    cost: "Callers that send no key lose sends, or get each other's replies.",
    cause: 'A missing key is replaced by a hash of the body, or "" is stored like any other key.',
  },
  {
    id: "send.required",
    level: "must",
    statedBy: ["key.missing"],
    clause: "key.missing",
    statement: ({ key }) => `answers ${describeReply(key.missing)} to a call with no key; sends nothing`,
    applies: ({ key }) => key.missing !== undefined && key.path === undefined,
    isBasic: true,
    cost: "A client that forgot its key is not told, and its first retry sends twice.",
    cause: "The idempotency layer lets a call through when it has no key.",
  },
  {
    id: "send.refused",
    level: ({ errors }) => (errors.refused === "free" ? "must" : "should"),
    statedBy: ["errors.refused"],
    clause: "errors",
    statement: ({ errors }) =>
      `${errors.refused === "free" ? "leaves a key usable after a call it refused" : "releases or finishes the key of a call that it refused"}, ` +
      'and leaves no key stuck "in progress" after a send that failed',
    applies: (contract) => !onlyAcknowledges(contract) || contract.errors.refused !== undefined,
    isBasic: true,
    cost: "After one error the event can never be sent under its key, so callers mint new keys and lose the guarantee.",
    cause: "The key is claimed before validation, or the error path neither frees nor finishes the claim.",
  },
  {
    id: "send.failed",
    level: "must",
    statedBy: ["errors.failed", "errors.unknown"],
    clause: "errors.failed",
    statement: ({ errors }) =>
      errors.failed === "stored"
        ? "stores the error of a send that failed, and replays it"
        : `never stores the 5xx of a send that failed${errors.unknown ? " or whose reply was lost" : ""}, and carries out its retry as a new call`,
    needs: ["hold"],
    applies: ({ errors }) => (errors.failed ?? errors.unknown) !== undefined,
    isBasic: true,
    cost: "Callers act on an error as the contract tells them to, so their retry sends unexpectedly, or never succeeds.",
    cause: "Errors are stored where the contract says that they are not, or the other way round.",
  },
]);
