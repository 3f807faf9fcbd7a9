import type { NextSetting, RuleResult } from "../runner/verdict/report.ts";

/** Only the reason for a client that goes by the real clock, in a run that did not move it, names this. */
const MOVES_REAL_CLOCK = "--clock faketime";

/** The drills need no setting, but for a client that goes by the real clock. */
export function nextDrillFlag(rules: RuleResult[]): NextSetting | undefined {
  const waiting = rules.filter(({ status, reason }) => status === "untested" && reason?.includes(MOVES_REAL_CLOCK));
  if (waiting.length === 0) return undefined;
  const named = (wanted: string): string[] => waiting.filter(({ level }) => level === wanted).map(({ id }) => id);
  return {
    name: "--clock",
    action: "move the client's clock with --clock",
    musts: named("must"),
    shoulds: named("should"),
    docs: "docs/clients.md#time",
  };
}
