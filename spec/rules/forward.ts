import { rules } from "./rule.ts";

export const forwardRules = rules([
  {
    id: "forward.stable",
    level: "must",
    clause: "replay",
    statement: "repeats the same request under a forwarded key, on every attempt",
    needs: ["sink"],
    cost: "The downstream refuses the retry with 400, so a payment that was made is never confirmed, and is made again by hand.",
    cause: "Each attempt builds its request again, with the current time, a random value or an attempt number in it.",
  },
]);
