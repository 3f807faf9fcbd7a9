import { Problem } from "../../base/problem.ts";
import { familyOf } from "../../spec/rules/rule.ts";
import { serverRules } from "../../spec/rules/server.ts";
import type { Settings } from "../config/settings.ts";
import { othersFor } from "./others.ts";
import type { Choices, OwnChoices } from "./plan.ts";

/** One word of --only or --skip: a rule or a family, an operation, or `operation:rule`. */
interface Named {
  operation?: string;
  rule?: string;
}

const isRule = (word: string): boolean => serverRules.some(({ id }) => id === word || familyOf(id) === word);

function read(word: string, flag: string, names: string[]): Named {
  const [, operation, rule] = /^(.*):(.*)$/.exec(word) ?? [];
  const known = `The operations are ${names.join(", ")}.`;
  if (operation && !names.includes(operation))
    throw new Problem(`${flag} names "${operation}", which is no operation. ${known}`);
  if (operation !== undefined) return { operation: operation || undefined, rule: rule || undefined };
  if (names.includes(word) && isRule(word)) {
    throw new Problem(`${flag} names "${word}", which is both an operation and a family. Write ${word}: or :${word}.`);
  }
  if (names.includes(word)) return { operation: word };
  if (isRule(word)) return { rule: word };
  throw new Problem(`${flag} names "${word}", which is no operation, rule or family. ${known}`);
}

/** Under --only, the operations and the rules that stand alone narrow each other, and each pair adds to that. */
function choose(name: string, only: Named[], skip: Named[]): Pick<OwnChoices, "only" | "skip" | "leftOut"> {
  const rulesIn = (all: Named[], of: string | undefined): string[] =>
    all.flatMap(({ operation, rule }) => (rule && operation === of ? [rule] : []));
  const operations = only.flatMap(({ operation, rule }) => (operation && !rule ? [operation] : []));
  const [rules, paired] = [rulesIn(only, undefined), rulesIn(only, name)];
  const isWhole = operations.length > 0 ? operations.includes(name) : rules.length > 0 || only.length === 0;

  if (skip.some(({ operation, rule }) => operation === name && !rule)) return { leftOut: "Left out by --skip." };
  if (!isWhole && paired.length === 0) return { leftOut: "Left out by --only." };
  return {
    only: !isWhole ? paired : rules.length > 0 ? [...rules, ...paired] : [],
    skip: [...rulesIn(skip, undefined), ...rulesIn(skip, name)],
  };
}

/** The run's choices, as they bear on each of its operations. */
export function choicesByOperation(all: Settings[], choices: Choices): OwnChoices[] {
  const names = all.flatMap(({ name }) => name ?? []);
  if (names.length === 0) return [choices];
  const only = (choices.only ?? []).map((word) => read(word, "--only", names));
  const skip = (choices.skip ?? []).map((word) => read(word, "--skip", names));
  const chosen = names.map((name) => choose(name, only, skip));
  const running = all.filter((_, at) => !chosen[at]?.leftOut);
  if (running.length === 0) throw new Problem("--only and --skip leave no operation to run.");
  if (choices.break && running.length > 1)
    throw new Problem("--break names a step of one operation. Choose it with --only.");
  return all.map((one, at) => ({
    ...choices,
    ...chosen[at],
    hasOthers: running.includes(one) && othersFor(one, running, ({ operation }) => operation).length > 0,
  }));
}
