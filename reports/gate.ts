import { nameOf, type Report, type RuleResult } from "../runner/verdict/report.ts";
import type { Baseline } from "./baseline.ts";
import { compareRule } from "./baseline-compare.ts";
import { indexOperations } from "./baseline-index.ts";

export interface GateOptions {
  /** A `should` that fails counts too. */
  strict?: boolean;
  /** A `must` that is untested counts too. */
  complete?: boolean;
  /** An earlier report. Its failures are known, and every change from it for the worse counts. */
  baseline?: Baseline;
  /** The `break` option of the run, which limits what the recovery rules can be compared on. */
  break?: string;
}

/** Whether a run lets a build through. The exit code and every output say what this says. */
export interface Gate {
  exitCode: 0 | 1;
  /** The rules that close the gate. */
  blockers: { rule: string; operation?: string; why: string }[];
  /** Rules that failed in the baseline too, each after its operation if it has one: `refund:replay.once`. */
  known: string[];
  /** Rules that failed in the baseline, and that this run neither failed nor showed to be fixed. Absent if there are none. */
  notReproduced?: string[];
}

export interface GatedReport extends Report {
  gate: Gate;
}

/** Returns why `rule` closes the gate by its own status and level, or `undefined` if it does not. */
function getBlockingReason({ status, level }: RuleResult, options: GateOptions): string | undefined {
  if (status === "fail") {
    return level === "must" ? "a must failed" : options.strict ? "a should failed, under --strict" : undefined;
  }
  return status === "untested" && level === "must" && options.complete
    ? "a must is untested, which --complete and certify do not allow"
    : undefined;
}

/** For each operation that the baseline has and the run lacks, one of its tested rules, as untested. */
function goneFrom({ operations = [] }: Report, baseline?: Baseline): RuleResult[] {
  const gone = (baseline?.operations ?? []).filter(({ name }) => !operations.some((one) => one.name === name));
  return gone.flatMap(({ name }): RuleResult[] => {
    const rule = baseline?.rules.find(
      ({ operation, status }) => operation === name && (status === "pass" || status === "fail"),
    );
    const reason = "The config no longer has this operation. If that is meant, make a new baseline.";
    return rule
      ? [
          {
            id: rule.id,
            operation: name,
            level: "must",
            status: "untested",
            statement: "is still tested",
            reason,
            scenarios: [],
          },
        ]
      : [];
  });
}

export function gate(report: Report, options: GateOptions = {}): GatedReport {
  const { baseline } = options;
  const { rules: ownRules, ...head } = report;
  const rules = [...ownRules, ...goneFrom(report, baseline)];
  const getOperation = baseline && indexOperations({ ...report, rules }, baseline, options.break !== undefined);
  const blockers: Gate["blockers"] = [];
  const known: string[] = [];
  const notReproduced: string[] = [];
  for (const rule of rules) {
    const comparison = getOperation && compareRule(rule, getOperation(rule.operation));
    if (comparison?.outcome === "known") {
      known.push(nameOf(rule));
      continue;
    }
    if (comparison?.outcome === "not-reproduced") notReproduced.push(nameOf(rule));
    const why = comparison?.outcome === "changed" ? comparison.why : getBlockingReason(rule, options);
    if (why) blockers.push({ rule: rule.id, ...(rule.operation && { operation: rule.operation }), why });
  }
  const exitCode = blockers.length > 0 ? 1 : 0;
  return { ...head, gate: { exitCode, blockers, known, ...(notReproduced.length > 0 && { notReproduced }) }, rules };
}

export function blockerOf({ gate }: GatedReport, { id, operation }: RuleResult): string | undefined {
  return gate.blockers.find((one) => one.rule === id && one.operation === operation)?.why;
}
