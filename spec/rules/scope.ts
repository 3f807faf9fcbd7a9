import { onlyAcknowledges } from "../terms.ts";
import { rules } from "./rule.ts";

export const scopeRules = rules([
  {
    id: "scope.app",
    level: "must",
    statedBy: ["scope.app"],
    clause: "scope.app",
    statement: ({ scope }) =>
      scope.app === "separate"
        ? "takes one key on two apps as two sends, also while one is in flight"
        : "never gives one app the reply to another's call, also while that is in flight",
    needs: ["two apps"],
    applies: (contract) => contract.scope.app !== undefined || (!onlyAcknowledges(contract) && "noted"),
    cost: "One customer's key blocks another's send, or shows it the first one's reply.",
    cause: "The record or its lock is named by the key alone, without the app.",
  },
  {
    id: "scope.auth",
    level: "should",
    clause: "request.auth",
    statement: "gives no stored reply to a caller with bad credentials",
    applies: (contract) => !onlyAcknowledges(contract),
    cost: "Anyone who knows or guesses a key can read its reply.",
    cause: "The idempotency layer runs before authentication.",
  },
  {
    id: "scope.token",
    level: "must",
    clause: "request.auth",
    statement: "does not send again when a retry has the app's refreshed token",
    needs: ["log-in"],
    cost: "A call whose token runs out between two attempts is sent twice.",
    cause: "Keys are kept by the token or the Authorization header, and not by the account that it stands for.",
  },
  {
    id: "scope.endpoint",
    level: "must",
    statedBy: ["scope.endpoint"],
    clause: "scope.endpoint",
    statement: ({ scope }) =>
      scope.endpoint === "separate"
        ? "takes one key on two paths or queries as two sends"
        : "never replays a call made to another path or query",
    applies: ({ scope }) => scope.endpoint !== undefined,
    cost: "A call is answered with another operation's reply, and is never carried out.",
    cause: "The path or the query is neither part of the stored key nor of the request's hash.",
  },
  {
    id: "scope.event",
    level: "must",
    clause: "replay.kind",
    statement: "does an event's work after an event of another type about the same object",
    needs: ["count"],
    applies: onlyAcknowledges,
    cost: "A payment that is first reported as processing is acknowledged when it succeeds, and never credited.",
    cause:
      "Events are deduplicated by the object's id alone. Use the event's id, or the object's id together with the event's type.",
  },
]);
