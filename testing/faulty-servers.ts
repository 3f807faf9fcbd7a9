import { faults } from "../reference-server/faults/all.ts";
import { familyOf } from "../spec/rules/rule.ts";
import { runReplaced } from "./targets.ts";

/** The durable faults need a deployment, and are in api/deployments.test.ts. */
export const faultyServers = faults.filter(({ rule }) => familyOf(rule) !== "durable");

/** These show only after hundreds of calls in a few seconds, so their tests share the process with no other. */
export const needsSpeed = ({ name, rule }) => name === "cache-evicts" || familyOf(rule) === "limit";

/** A busy machine can reach it, too. */
const LOW_LIMIT = { requests: 150, seconds: 5 };
/** Enough for a run of `limit.repeat` alone. */
const LOWEST_LIMIT = { requests: 30, seconds: 5 };

export function runFaulty({ name, rule, contract, override, replace }, options) {
  // Using up the rate limit and crowding the cache take hundreds of calls, so each is left to its own faults.
  const lean = {
    rateLimit: familyOf(rule) === "limit" ? (options?.only ? LOWEST_LIMIT : LOW_LIMIT) : undefined,
    ...(!["expiry", "recovery"].includes(familyOf(rule)) && { clock: undefined }),
  };
  // On a busy machine, a refusal that is early by a part of one second would come on time.
  const keepsWait = override || name === "wait-too-short";
  return runReplaced(replace, { contract, ...(keepsWait && { override }), ...lean }, options);
}
