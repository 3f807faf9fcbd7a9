import { memoryStore } from "../stores/memory.ts";
import { type Fault, storing } from "./fault.ts";

/** These show only in a deployment: with `--store`, and several replicas or a restart. */
export const durableFaults: Fault[] = [
  {
    name: "local-store",
    rule: "durable.restart",
    about: "Keys stay in the process, whatever store is given",
    replace: () => ({ store: memoryStore() }),
  },
  {
    name: "local-lock",
    rule: "durable.replicas",
    about: "Replies are shared, and the lock is local to each replica",
    replace: storing((store) => {
      const running = new Set<string>();
      return {
        async claim(claim, keepMs) {
          const isMine = running.has(claim.id);
          running.add(claim.id);
          const entry = await store.claim(claim, keepMs);
          return entry?.reply || isMine ? entry : undefined;
        },
      };
    }),
  },
];
