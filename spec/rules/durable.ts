import { rules } from "./rule.ts";

export const durableRules = rules([
  {
    id: "durable.replicas",
    level: "must",
    clause: "replay",
    statement: "keeps the contract across replicas, for calls that are finished or in flight",
    needs: ["replicas"],
    notShown: { topic: "Replicas", why: "there was one URL. List each replica in `url`." },
    cost: "A retry that the load balancer sends to another replica is a second send.",
    cause: "The store, or the lock in front of it, is local to each process.",
  },
  {
    id: "durable.restart",
    level: "must",
    clause: "retention",
    statement: "replays after a kill and restart",
    needs: ["restart"],
    notShown: { topic: "Restarts", why: "the target was not restarted. Set `restart`." },
    cost: "Every deploy or crash, which is when clients retry most, forgets all keys.",
    cause: "Keys live in memory, or are written out only on a clean shutdown.",
  },
]);
