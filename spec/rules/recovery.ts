import { rules } from "./rule.ts";

export const recoveryRules = rules([
  {
    id: "recovery.unknown",
    level: "must",
    clause: "replay",
    statement: "does not send again for a retry, after its downstream did the work and the reply was lost",
    needs: ["sink"],
    notShown: { topic: "Lost replies", why: "no reply from the target's bank or gateway was cut off. Set `sink`." },
    cost: "Each timeout or 5xx from the downstream becomes a second payment when the caller retries.",
    cause:
      "A 5xx or a timeout of the downstream is taken to mean that nothing was sent. Even a 500 may come after the work.",
  },
  {
    id: "recovery.crash",
    level: "must",
    clause: "replay",
    statement: "does not send again for a retry, after it was killed at any step",
    needs: ["restart", "steps", "count"],
    notShown: {
      topic: "Crashes",
      why: "the target was never killed mid-call. Set `restart`, and `sink` or `dependencies`.",
    },
    cost: "A deploy or a crash in the middle of a call makes its retry a second payment.",
    cause: "The work and the record of it are two writes, and the key is free again if only the first was made.",
  },
  {
    id: "recovery.outage",
    level: "must",
    clause: "replay",
    statement: "does not send again, when a dependency fails or its reply is lost at any step",
    needs: ["dependencies", "count"],
    notShown: {
      topic: "Store outages",
      why: "no database or cache was taken away. Set `dependencies`.",
    },
    cost: "Calls that are running during a failover of the database or the cache are paid twice.",
    cause: "An error from the store is read as 'key not found', or frees a key whose work is done.",
  },
  {
    id: "recovery.lost",
    level: "must",
    clause: "replay",
    statement: "has done the work, in the end, for every call that it answered with 2xx",
    needs: ["steps", "count"],
    cost: "The caller is told that a payment was made, and it never is.",
    cause: "The key is marked as done before the work is, or the work waits in a queue that forgets it.",
  },
  {
    id: "recovery.redelivery",
    level: "must",
    clause: "replay",
    statement: "does not send twice by itself, with no retry from the caller",
    needs: ["steps", "count"],
    cost: "The target's own retry pays twice, whatever its callers do.",
    cause: "An outbox or an HTTP client retries a send that has no key.",
  },
  {
    id: "recovery.resumes",
    level: "should",
    clause: "inFlight",
    statement: 'gives a retry a final answer once the first call\'s locks have expired, and not "in progress" for ever',
    needs: ["steps", "count"],
    cost: "The caller retries until the key expires, and its next retry may pay twice.",
    cause: "The lock on a key never expires (it has no lease), so it outlives the call that took it.",
  },
]);
