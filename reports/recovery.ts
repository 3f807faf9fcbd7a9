import { describeStep, FAULTS, type FaultName } from "../runner/history/breaks.ts";
import type { Recovery, Report } from "../runner/verdict/report.ts";

export interface StepTable {
  title: string;
  heads: string[];
  rows: string[][];
}

export interface OperationRecovery {
  recovery: Recovery;
  operation?: string;
}

/** One for each operation whose calls were broken. */
export function recoveriesOf({ recovery, operations = [] }: Report): OperationRecovery[] {
  return [{ recovery, name: undefined }, ...operations].flatMap((one) =>
    one.recovery ? [{ recovery: one.recovery, operation: one.name }] : [],
  );
}

/** The faults that some step met. */
export const faultsOf = ({ steps }: Recovery): FaultName[] =>
  FAULTS.filter((fault) => steps.some((step) => step.faults[fault]));

export const titleOf = ({ recovery: { fired, tried }, operation }: OperationRecovery): string =>
  `Faults at each step${operation ? ` of ${operation}` : ""}: ${fired} of ${tried} fired`;

/** The steps of a call by the faults that each met, for each operation whose calls were broken. */
export function stepTables(report: Report): StepTable[] {
  return recoveriesOf(report).map((one) => {
    const faults = faultsOf(one.recovery);
    return {
      title: titleOf(one),
      heads: [...faults, "step"],
      rows: one.recovery.steps.map((step, at) => [
        ...faults.map((fault) => step.faults[fault] ?? "-"),
        `${at + 1}. ${describeStep(step)}`,
      ]),
    };
  });
}
