import { writeJson } from "../base/json-text.ts";
import type { Contract, ReplyPattern } from "./contract.ts";

/** How long a repeat waits for the first call; 0 where no wait is stated. */
export const waitMsOf = ({ inFlight }: Contract): number => (inFlight?.waitSeconds ?? 0) * 1000;

/** Its replies only acknowledge a call, as a webhook receiver's do. They may all be the same, so only counts judge. */
export const onlyAcknowledges = ({ replay }: Contract): boolean => replay.kind === "ack";

/** A reply in words: `409, Retry-After: 1 and "Still in progress."` */
export function describeReply(reply: ReplyPattern | undefined): string {
  if (!reply) return "with a refusal";
  const parts = [
    [reply.status].flat().join(" or "),
    ...Object.entries(reply.headers ?? {}).map(([name, value]) => `${name}: ${value}`),
    ...(reply.body ? [writeJson(reply.body)] : []),
    ...(reply.text ? [`"${reply.text}"`] : []),
  ];
  const last = parts.pop() ?? "";
  return parts.length > 0 ? `${parts.join(", ")} and ${last}` : last;
}
