import { type Command, InvalidArgumentError } from "commander";

export interface ReportFlags {
  out: string;
  only?: string[];
  skip?: string[];
  strict?: boolean;
  complete?: boolean;
  baseline?: string;
  verbose?: boolean;
}

/** For a flag that may be repeated, or given several values with commas. */
export const list = (value: string, earlier: string[] = []): string[] => {
  const names = value.split(/[\s,]+/).filter(Boolean);
  if (names.length === 0) throw new InvalidArgumentError("It is empty.");
  return [...earlier, ...names];
};

export const wholeNumber =
  (least: number, most: number) =>
  (value: string): number => {
    if (/^-?\d+$/.test(value) && Number(value) >= least && Number(value) <= most) return Number(value);
    throw new InvalidArgumentError(`Give a whole number from ${least} to ${most}.`);
  };

export const withVerbose = (command: Command): Command =>
  command.option("--verbose", "print every rule, note and failed scenario");

/** The flags that `run`, `client` and `sdk` share. */
export function withReportFlags(command: Command): Command {
  return withVerbose(command)
    .option("--out <dir>", "where the reports go", "reports/latest")
    .option("--only <rules>", "run only these rules or families, such as flight,key.length", list)
    .option("--skip <rules>", "leave out these rules or families", list)
    .option("--strict", "exit 1 if a should rule fails too")
    .option("--complete", "exit 1 if a must rule is untested")
    .option(
      "--baseline <file>",
      "an earlier report.json: let its known failures pass, and exit 1 if a rule got worse or was fixed",
    );
}

/** The flags that `run` and `certify` share. */
export function withTargetFlags(command: Command): Command {
  return command
    .option("--planted <file>", "test expiry without a clock: leave keys in this file, and check those of earlier runs")
    .option(
      "--thorough",
      "a slower, harder run: one call held for 65 s, bigger races, thousands of keys, and random sequences of calls",
    )
    .option("--allow-remote", "allow a target on another machine; its sends and payments will be real");
}
