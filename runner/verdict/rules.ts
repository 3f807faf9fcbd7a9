import { hash } from "node:crypto";
import type { Contract } from "../../spec/contract.ts";
import { levelOf, type Rule, statementOf } from "../../spec/rules/rule.ts";
import type { Report, RuleResult, ScenarioResult } from "./report.ts";

/** A rule fails if any of its scenarios does, and passes only if all that it needs have passed. */
export function ruleResult(
  rule: Rule,
  contract: Contract,
  scenarios: ScenarioResult[],
  needed: ScenarioResult[],
  rerun: string,
): RuleResult {
  const head = { id: rule.id, level: levelOf(rule, contract) };
  const statement = statementOf(rule, contract);
  if (scenarios.some(({ status }) => status === "fail")) {
    return { ...head, status: "fail", statement, advice: { cost: rule.cost, cause: rule.cause, rerun }, scenarios };
  }
  const gap =
    needed.length === 0
      ? { reason: "No scenario fits this contract." }
      : needed.find(({ status }) => status !== "pass");
  return { ...head, status: gap ? "untested" : "pass", statement, reason: gap?.reason, scenarios };
}

export function omittedRule(rule: Rule, contract: Contract, why: Pick<RuleResult, "status" | "reason">): RuleResult {
  return { id: rule.id, level: levelOf(rule, contract), ...why, statement: statementOf(rule, contract), scenarios: [] };
}

/** Names a contract by its terms. The order in which they were written is no part of it. */
export function contractHeading(contract: Contract): Report["contract"] {
  const { name, source, ...terms } = contract;
  const sorted = (_: string, value: unknown): unknown =>
    typeof value === "object" && value && !Array.isArray(value)
      ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)))
      : value;
  return { name, source, digest: hash("sha256", JSON.stringify(terms, sorted)) };
}
