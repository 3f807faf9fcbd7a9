import { describeSeconds } from "../../base/time.ts";
import type { Contract } from "../contract.ts";
import { describeReply } from "../terms.ts";
import { rules } from "./rule.ts";

const lifetime = ({ retention }: Contract): string =>
  retention ? describeSeconds(retention.seconds) : "the key's lifetime";

export const expiryRules = rules([
  {
    id: "expiry.kept",
    level: "must",
    statedBy: ["retention"],
    clause: "retention.seconds",
    statement: (contract) =>
      contract.retention
        ? `still replays just short of ${lifetime(contract)}, and after many other keys`
        : "still replays the run's first key at its end",
    needs: ["clock"],
    applies: ({ retention }) => retention !== undefined || "watched",
    explains: ["used key"],
    explainsOnlyWith: "evicted key",
    cost: "A retry inside the promised window is a second send.",
    cause: "The lifetime is in the wrong unit, or a full cache evicts live keys.",
  },
  {
    id: "expiry.freed",
    level: "must",
    statedBy: ["retention"],
    clause: "retention.bound",
    statement: (contract) => {
      const refusal = contract.retention?.refusal;
      const first = refusal
        ? `answers ${describeReply(refusal.reply)} for ${describeSeconds(refusal.seconds)}, then `
        : "";
      return (
        `just past ${lifetime(contract)} from the first call, repeats or not, ${first}takes the key as new, ` +
        "with the same body or another, and keeps it anew"
      );
    },
    needs: ["clock"],
    applies: ({ retention }) => retention?.bound === "exact",
    cost: "A key that is rightly used again, such as a daily reminder's, sends nothing.",
    cause: "Keys never expire, each repeat renews them, or the body's hash is kept after the reply has expired.",
  },
]);
