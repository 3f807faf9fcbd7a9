import { rules } from "./rule.ts";

/** The catalogue of rules for an SDK's retries, which hold in any wire format. */
export const sdkRules = rules([
  {
    id: "sdk.key",
    level: "must",
    clause: "key",
    statement:
      "puts one and the same key on every attempt of a call that it repeats after a reset, a timeout or a 5xx, or " +
      "does not repeat it",
    cost: "The server may have done the work before the fault. It cannot tell that the retry is a repeat, and does the work again.",
    cause:
      "The key is made inside the retry loop, or some layer repeats a call that has none. Make the key once, before " +
      "the first attempt and outside every layer that retries. If there is a key and onceproof did not find it, name it with --key.",
  },
  {
    id: "sdk.body",
    level: "must",
    clause: "otherBody",
    statement: "repeats the same body",
    cost: "The server refuses the repeat, since it has a used key and another body, and its caller may then send it under a new one.",
    cause: "The body is built again for each attempt, with a time or a counter in it, or is a stream that was used up.",
  },
  {
    id: "sdk.distinct",
    level: "must",
    clause: "key",
    statement:
      "gives different calls different keys or none, also after a call with the caller's key, and in a new process",
    cost: "A new call is refused, or gets the reply of an earlier one and is never done.",
    cause: "The key is kept on the client and not on the call, or comes from a counter, a clock or a fixed seed.",
  },
  {
    id: "sdk.caller-key",
    level: "must",
    clause: "key",
    statement: "sends the key that its caller gave",
    cost: "A caller that repeats a call under its own key, as after a crash, has the work done twice.",
    cause:
      "The caller's key is dropped, changed or overwritten by an automatic one, or the driver does not pass `key`.",
  },
  {
    id: "sdk.retry-after",
    level: "should",
    clause: "inFlight.reply",
    statement: "waits as Retry-After says before it repeats a call",
    cost: "Retries are used up within the outage, and add to it.",
    cause: "The back-off ignores Retry-After, caps it, or reads it for only some statuses.",
  },
]);
