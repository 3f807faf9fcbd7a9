import { Problem } from "../../base/problem.ts";
import type { Contract } from "../contract.ts";
import { familyOf, type Rule } from "./rule.ts";
import { serverRules } from "./server.ts";

export interface Filter {
  /** Rule ids or families to run, and no others. */
  only?: string[];
  /** Rule ids or families to leave out. */
  skip?: string[];
}

function checkNames(names: string[], rules: Rule[], where: string): void {
  const unknown = names.find((name) => !rules.some(({ id }) => id === name || familyOf(id) === name));
  if (unknown === undefined) return;
  throw new Problem(`${where} names "${unknown}", which is no rule or family. \`onceproof rules\` lists them.`);
}

export function checkLevels({ levels }: Contract): void {
  const names = Object.keys(levels).filter((name) => name !== "*");
  checkNames(names, serverRules, "The contract's `levels`");
}

/** Returns a function that says why a rule is left out, if it is. */
export function leftOutBy({ only = [], skip = [] }: Filter, rules: Rule[]): (rule: Rule) => string | undefined {
  checkNames(only, rules, "--only");
  checkNames(skip, rules, "--skip");
  const leftOut = ({ id }: Rule): string | undefined => {
    const isIn = (names: string[]): boolean => names.includes(id) || names.includes(familyOf(id));
    if (isIn(skip)) return "Left out by --skip.";
    return only.length > 0 && !isIn(only) ? "Left out by --only." : undefined;
  };
  if (rules.every(leftOut)) throw new Problem("--only and --skip leave no rule to run.");
  return leftOut;
}

/** The user left this rule out, with --only or --skip. */
export const isLeftOut = ({ reason }: { reason?: string }): boolean => reason?.startsWith("Left out by --") ?? false;
