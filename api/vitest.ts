import { beforeAll, describe, test } from "vitest";
import { bugReport } from "../reports/bug-report.ts";
import { blockerOf, type GatedReport, gate } from "../reports/gate.ts";
import { notShownLines } from "../reports/wording.ts";
import { nameOf, type RuleResult } from "../runner/verdict/report.ts";
import { serverRules } from "../spec/rules/server.ts";
import type { RunOptions } from "./prepare.ts";
import { run } from "./run.ts";

export { Sink } from "../runner/target/sink.ts";

export interface SuiteOptions extends RunOptions {
  /** A `should` that fails is a failed test too. */
  strict?: boolean;
  /** A `must` that is untested is a failed test, and not a skipped one. */
  complete?: boolean;
}

/** The run bounds its own time, and under a tight rate limit that can be long. */
const NO_TIMEOUT = 0;

const detailsOf = (report: GatedReport, rule: RuleResult): string | undefined =>
  rule.status === "fail" ? bugReport(report, rule).join("\n") : rule.reason;

/**
 * Registers each rule as a test, for all operations. One run serves them all, so their scenarios still overlap. Pass a function if the
 * options are known only once earlier hooks have run.
 */
export function testIdempotency(options: SuiteOptions | (() => SuiteOptions | Promise<SuiteOptions>) = {}): void {
  describe("idempotency", () => {
    let report: GatedReport;
    beforeAll(async () => {
      const given = typeof options === "function" ? await options() : options;
      report = gate(await run(given), given);
      // It is no rule, so it is no test. Vitest shows this with the suite.
      if (report.notShown?.length) console.info(notShownLines(report).join("\n"));
    }, NO_TIMEOUT);

    for (const { id } of serverRules) {
      test(id, ({ skip }) => {
        const rules = report.rules.filter((one) => one.id === id);
        const blocking = rules.filter((rule) => blockerOf(report, rule));
        if (blocking.length > 0) {
          throw new Error(
            blocking
              .map((rule) => `${nameOf(rule)}: ${blockerOf(report, rule)}\n${detailsOf(report, rule)}`)
              .join("\n\n"),
          );
        }
        // A rule that only some operations have is passed by those.
        const applying = rules.filter(({ status }) => status !== "not-applicable");
        const gaps = (applying.length > 0 ? applying : rules.slice(0, 1)).filter(({ status }) => status !== "pass");
        const reasons = gaps.map((rule) => {
          const what = rule.status === "fail" ? "a should failed" : rule.status;
          return `${what}${rule.operation && applying.length > 0 ? ` in ${rule.operation}` : ""}: ${detailsOf(report, rule)}`;
        });
        if (reasons.length > 0) skip(reasons.join("\n"));
      });
    }
  });
}
