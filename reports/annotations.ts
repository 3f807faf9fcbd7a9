import { nameOf } from "../runner/verdict/report.ts";
import { bugReport } from "./bug-report.ts";
import { forLog } from "./escape.ts";
import { blockerOf, type GatedReport } from "./gate.ts";
import { notShownLines } from "./wording.ts";

/** GitHub's escaping for a command's message. Colons are parted too, so no reader can take the text for a command. */
const message = (lines: string[]): string =>
  lines
    .map((line) =>
      forLog(line)
        .replaceAll("%", "%25")
        .replace(/:(?=:)/g, ": "),
    )
    .join("%0A");

/** GitHub Actions commands: an error for each rule that closes the gate, warnings for what else is amiss, and a notice. */
export function annotations(report: GatedReport): string {
  const lines = report.rules.flatMap((rule) => {
    const why = blockerOf(report, rule);
    if (!why && rule.status !== "fail") return [];
    const details = rule.status === "fail" ? bugReport(report, rule) : [(rule.reason ?? "").replace(/\s+/g, " ")];
    return [
      `::${why ? "error" : "warning"} title=onceproof ${nameOf(rule).replace(":", " ")}::${message([`${nameOf(rule)}: ${why ?? "failed, without closing the gate"}`, ...details])}`,
    ];
  });
  const untested = report.rules.filter(
    (rule) => rule.status === "untested" && rule.level === "must" && !blockerOf(report, rule),
  );
  if (untested.length > 0) {
    lines.push(`::warning title=onceproof::Not tested: ${untested.map(nameOf).join(", ")}`);
  }
  if (report.notShown?.length) {
    lines.push(`::notice title=onceproof::${message(notShownLines(report))}`);
  }
  return lines.map((line) => `${line}\n`).join("");
}
