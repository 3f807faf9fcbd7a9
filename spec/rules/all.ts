import { clientRules } from "./client.ts";
import type { Rule } from "./rule.ts";
import { sdkRules } from "./sdk.ts";
import { serverRules } from "./server.ts";

export type RuleId = (typeof serverRules | typeof clientRules | typeof sdkRules)[number]["id"];

const BY_ID = new Map<string, Rule<RuleId>>(
  [...serverRules, ...clientRules, ...sdkRules].map((rule) => [rule.id, rule]),
);

export function ruleById(id: string): Rule<RuleId> {
  const rule = BY_ID.get(id);
  if (!rule) throw new Error(`There is no rule ${id}.`);
  return rule;
}
