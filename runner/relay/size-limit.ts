import { Problem } from "../../base/problem.ts";
import { tolerances } from "../config/tolerances.ts";

export type MessageDirection = "request" | "response";

/** Reports a message that exceeds `tolerances.relayedBytes`, which a relay cannot hold. */
export type OversizeListener = (direction: MessageDirection) => void;

export function createOversizeProblem(dependencyName: string, direction: MessageDirection): Problem {
  const message = direction === "request" ? `A request to ${dependencyName}` : `A response from ${dependencyName}`;
  return new Problem(
    `${message} exceeds the relay's limit of ${tolerances.relayedBytes / 2 ** 20} MiB for one message, so nothing is ` +
      "judged. Test with less data.",
  );
}
