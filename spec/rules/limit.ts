import { rules } from "./rule.ts";

export const limitRules = rules([
  {
    id: "limit.repeat",
    level: "must",
    statedBy: ["rateLimit"],
    clause: "rateLimit",
    statement: "counts and limits repeats like other calls",
    needs: ["rate limit"],
    applies: ({ rateLimit }) => rateLimit?.countsRepeats === true,
    cost: "A client stuck in a retry loop is never slowed down.",
    cause: "Replays are answered before the rate limiter runs, or are not counted against the limit.",
  },
]);
