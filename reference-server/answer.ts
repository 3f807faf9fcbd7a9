import jsonpointer from "jsonpointer";
import type { Contract } from "../spec/contract.ts";
import { json, type Reply, render, statusOf, withHeaders } from "./http.ts";
import type { Outcome } from "./once.ts";

/** For a send that may have gone out: its gateway's answer was lost, or its holder died. */
export const UNKNOWN: Reply = json(502, { message: "The send's outcome is unknown." });

function replay({ replay: { kind, reply, id = "/id", marker } }: Contract, first: Reply): Reply {
  const marked = marker ? { [marker.header]: marker.value } : {};
  if (first.status >= 300) return withHeaders(first, marked);
  if (kind === "refusal") return render(reply ?? { status: 400, text: "This key was used already." });
  if (kind === "conflict") {
    const resource: unknown = jsonpointer.get(JSON.parse(first.body), id);
    return withHeaders(render(reply ?? { status: 409 }, { resource }), marked);
  }
  return withHeaders(reply ? { ...first, status: statusOf(reply) } : first, { ...reply?.headers, ...marked });
}

/** Puts an outcome in the contract's words. */
export function answer(contract: Contract, outcome: Outcome): Reply {
  const { otherBody, inFlight, retention } = contract;
  switch (outcome.kind) {
    case "first":
      return outcome.reply;
    case "replay":
      return replay(contract, outcome.reply);
    case "other-body":
      return render(typeof otherBody === "object" ? otherBody : { status: 422, text: "This key has another body." });
    case "in-flight":
      return render(inFlight?.reply ?? { status: 409, text: "The first call with this key is still running." });
    case "abandoned":
      return replay(contract, UNKNOWN);
    case "expired":
      return render(retention?.refusal?.reply ?? { status: 410 });
  }
}
