import { describeSeconds } from "../../base/time.ts";
import type { Contract } from "../contract.ts";
import { rules } from "./rule.ts";

/** The moments of the drills, as shares of the key's lifetime. With 24 h: 1 h, 19 h, 21 h, 25 h and 60 h. */
export const MOMENTS = {
  soon: 1 / 24,
  young: 19 / 24,
  marginal: 21 / 24,
  justExpired: 25 / 24,
  longExpired: 60 / 24,
} as const;

const at = ({ retention }: Contract, moment: keyof typeof MOMENTS): string =>
  describeSeconds((retention?.seconds ?? 0) * MOMENTS[moment]);

/** The catalogue of rules for clients, in the terms of the payouts contract. */
export const clientRules = rules([
  {
    id: "client.key",
    level: "must",
    clause: "key",
    statement: "sends a key with every attempt: one per payout, the same across retries and processes",
    explains: ["wrong key"],
    cost: "The provider cannot know a retry for one, and pays it; or takes a new payout for a retry, and does not.",
    cause: "The key is random, or is made inside the retry loop. Make it from the payout's id.",
  },
  {
    id: "client.body",
    level: "must",
    clause: "otherBody",
    statement: "sends the same body under one key",
    cost: "A retry is refused as another payout, and whoever clears that error may send it under a new key.",
    cause: "The body has a timestamp or an attempt number in it.",
  },
  {
    id: "client.retry-after",
    level: "must",
    clause: "inFlight.reply",
    statement: "waits the seconds that a 409, 429 or 503 asks before it posts that payout again",
    cost: "Retries are used up within the outage, and add to it.",
    cause: "The back-off is fixed, or reads Retry-After for only some statuses.",
  },
  {
    id: "client.unknown",
    level: "must",
    clause: "replay",
    statement: "pays exactly once when an attempt is dropped, hung, cut off or answered with an error",
    explains: ["unpaid"],
    explainsOnlyWith: "unpaid",
    cost: "A supplier is paid twice, or never.",
    cause: "A missing reply is taken for a failure, or for a success. It is neither.",
  },
  {
    id: "client.expired",
    level: "must",
    clause: "retention",
    statement: (contract) =>
      `pays each payout once when the replay comes after the keys expired: at ${at(contract, "longExpired")}, and at ` +
      `${at(contract, "justExpired")} after a replay at ${at(contract, "young")} in which every request failed`,
    explains: ["expired key"],
    explainsOnlyWith: "expired key",
    cost: "A dead letter queue that waits out a weekend pays everything in it a second time.",
    cause:
      "The replay posts without a lookup of that payout: it trusts a key at any age, counts the age from the last try, has lost its record of the attempt, or reads only part of the list.",
  },
  {
    id: "client.lookup-down",
    level: "must",
    clause: "retention",
    statement: "sends nothing past the window while the lookup fails, and finishes once it is back",
    explains: ["failed lookup"],
    cost: "A second outage during the replay pays everything a second time.",
    cause: 'A lookup that fails is read as "not found".',
  },
  {
    id: "client.crash",
    level: "must",
    clause: "retention",
    statement: "pays once when killed mid-send and run again after the window",
    explains: ["no record"],
    cost: "A deploy or a crash in the middle of a batch pays part of it twice, or never.",
    cause:
      "The payout is taken for a new one and is not looked up: nothing is written before its first attempt, or that record has expired.",
  },
  {
    id: "client.rerun",
    level: "must",
    clause: "retention",
    statement: "pays nothing when it is given the same lines again ten days after it paid them",
    explains: ["after a crash"],
    explainsOnlyWith: "lapsed record",
    cost: "An old file that is run again pays everything in it a second time.",
    cause: "A paid payout is posted again without a lookup. Keep its record for good, or look it up first.",
  },
  {
    id: "client.workers",
    level: "must",
    clause: "key",
    statement: "pays nothing twice when two of its processes are given the same lines at once",
    cost: "A job that runs on two workers, or a cron job that overlaps itself, pays twice.",
    cause: "Each worker makes its own key for the payout. Make it from the payout's id, or store it under a lock.",
  },
  {
    id: "client.ledger",
    level: "must",
    clause: "request",
    statement:
      "makes no payment that matches no instruction, or that differs from its own in supplier, amount or currency",
    explains: ["stray payment"],
    cost: "Money goes out that no instruction asked for.",
    cause: "A payout is issued anew under another reference, or a field of it is changed on the way.",
  },
  {
    id: "client.reconcile",
    level: "must",
    clause: "request",
    statement: "flags just the invoices paid twice, across pages, under one reference or two",
    cost: "A double payment is found only when a supplier mentions it.",
    cause: "Only the first page is read, or payments are grouped by something other than supplier and invoice.",
  },
  {
    id: "client.margin",
    level: "should",
    clause: "retention",
    statement: (contract) => `sends nothing at ${at(contract, "marginal")} while the lookup fails`,
    cost: "A slow batch or a clock that is off carries a resend past the key's last moment.",
    cause: "The key is trusted for its whole lifetime, with no margin.",
  },
  {
    id: "client.age",
    level: "should",
    clause: "retention",
    statement: "shows each unfinished payout's age from its first attempt",
    cost: "Whoever replays the queue cannot see that its keys have expired.",
    cause: "The time of the first attempt is overwritten by later ones.",
  },
]);
