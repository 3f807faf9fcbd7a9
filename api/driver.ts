import { Problem } from "../base/problem.ts";
import { Secrets } from "../base/secrets/secrets.ts";
import { commandLine } from "../base/shell.ts";
import { SECRET_NAME } from "../runner/config/apps.ts";
import { addCommand } from "../runner/config/variables.ts";
import { only, type PlannedRule, type RunEvent } from "../runner/history/events.ts";
import { masked } from "../runner/run/mask.ts";
import { judge, type Rerun } from "../runner/verdict/judge.ts";
import { minorOf } from "../runner/verdict/notes.ts";
import { type Report, verdictOf } from "../runner/verdict/report.ts";
import { contractHeading } from "../runner/verdict/rules.ts";
import type { Contract } from "../spec/contract.ts";
import type { RuleId } from "../spec/rules/all.ts";
import type { Rule } from "../spec/rules/rule.ts";
import { type Filter, leftOutBy } from "../spec/rules/select.ts";
import { version } from "./version.ts";

/** A driver must not reach real money, so of our environment it gets only PATH, HOME and `names`. */
export function driverEnvironment(
  command: string[],
  names: string[],
): { env: Record<string, string>; secrets: Secrets } {
  const secrets = new Secrets();
  const env: Record<string, string> = {};
  for (const name of ["PATH", "HOME", ...names]) {
    const value = process.env[name];
    if (value !== undefined) env[name] = value;
    else if (names.includes(name)) {
      throw new Problem(`--env takes the name of a variable that is set, and ${name.replace(/=.*/, "=…")} is not one.`);
    }
    if (value && names.includes(name) && (SECRET_NAME.test(name) || value.length >= 16)) secrets.add(name, value);
  }
  addCommand(secrets, commandLine(command), {});
  return { env, secrets };
}

/** The rules as a plan has them. Those that the filter leaves out have an `omission`. */
export function plannedRules(rules: Rule<RuleId>[], filter: Filter): PlannedRule[] {
  const leftOut = leftOutBy(filter, rules);
  return rules.map((rule) => {
    const reason = leftOut(rule);
    return { id: rule.id, omission: reason === undefined ? undefined : { status: "untested", reason } };
  });
}

export interface DriverRun {
  kind: "client" | "sdk";
  contract: Contract;
  target: string;
  startedAt: Date;
  events: readonly RunEvent[];
  secrets: Secrets;
  rerun: Rerun;
  notShown?: string[];
}

/** Judges the history of a driver's run, and masks its secrets. */
export function driverReport(run: DriverRun): Report {
  const { kind, contract, target, startedAt, events, secrets, rerun, notShown } = run;
  const judgement = masked(judge(events, contract, rerun), secrets);
  const { rules, notes, requests } = judgement;
  return {
    format: 1,
    kind,
    verdict: verdictOf(rules),
    version,
    contract: contractHeading(contract),
    target: secrets.hide(target),
    startedAt: startedAt.toISOString(),
    durationMs: Date.now() - startedAt.getTime(),
    capabilities: only("plan", events).flatMap(({ capabilities }) => capabilities),
    requests,
    notes,
    minorNotes: minorOf(notes, [judgement]),
    notShown,
    rules,
  };
}
