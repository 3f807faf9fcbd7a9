import type { Judgement } from "./judge.ts";
import { type OperationResult, type Report, type RuleResult, verdictOf } from "./report.ts";

export interface Judged {
  /** Absent for a config's lone `request`. */
  heading?: Omit<OperationResult, "verdict" | "recovery">;
  judgement: Judgement;
  /** It was left out of the run, so its notes say nothing. */
  isLeftOut: boolean;
}

type Combined = Pick<Report, "rules" | "notes" | "notShown" | "recovery" | "requests" | "operations"> & {
  problem?: string;
};

/** Each line once, after the names of the operations that it is about, unless it is about all. */
function linesOf(all: Judged[], lines: (judgement: Judgement) => string[]): string[] {
  const names = new Map<string, (string | undefined)[]>();
  for (const { heading, judgement } of all) {
    for (const line of lines(judgement)) names.set(line, [...(names.get(line) ?? []), heading?.name]);
  }
  return [...names].map(([line, some]) => (some.length === all.length ? line : `${some.join(", ")}: ${line}`));
}

/** An operation of which nothing could be judged has passed nothing. */
function rulesOf({ heading, judgement: { rules, problem } }: Judged): RuleResult[] {
  return rules.map(({ id, ...rule }) => ({
    id,
    ...(heading && { operation: heading.name }),
    ...rule,
    ...(problem && rule.status === "pass" && { status: "untested", reason: problem }),
  }));
}

/** The judgements of a run's operations, as one. There is no verdict if none has one. Otherwise a note names each that has none. */
export function combine(all: Judged[]): Combined {
  const [ran, rules] = [all.filter(({ isLeftOut }) => !isLeftOut), all.flatMap(rulesOf)];
  const operations = all.flatMap((one) =>
    one.heading ? [{ ...one.heading, verdict: verdictOf(rulesOf(one)), recovery: one.judgement.recovery }] : [],
  );
  const problems = linesOf(ran, (one) => (one.problem ? [one.problem] : []));
  return {
    requests: all.reduce((sum, { judgement }) => sum + judgement.requests, 0),
    notes: linesOf(ran, ({ notes, problem }) => [...new Set([...(problem ? [problem] : []), ...notes])]),
    notShown: linesOf(ran, ({ notShown }) => notShown),
    ...(operations.length > 0 ? { operations } : { recovery: all[0]?.judgement.recovery }),
    rules,
    problem: ran.every(({ judgement }) => judgement.problem) ? problems[0] : undefined,
  };
}
