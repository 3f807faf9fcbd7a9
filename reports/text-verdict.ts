import type { GatedReport } from "./gate.ts";
import type { Line } from "./line.ts";
import { nextStep } from "./next-step.ts";
import { gateLines, MEANINGS, tally } from "./wording.ts";

const COLOURS = { pass: "green", partial: "yellow", fail: "red" } as const;

/** Why the exit code is what it is, where the verdict does not say so by itself. */
export function gateSection(report: GatedReport): Line[] {
  const { notReproduced } = report.gate;
  const hints = notReproduced
    ? [`Known failures that did not recur: ${notReproduced.join(", ")}. If they are fixed, make a new baseline.`]
    : [];
  const lines = [...gateLines(report), ...hints].map((text) => ({ head: "  ", text, hang: 4 }));
  return lines.length > 0 ? [{ text: "Gate:" }, ...lines] : [];
}

function meaningOf({ verdict, rules, gate: { exitCode } }: GatedReport): string {
  const meaning = MEANINGS[verdict];
  if (verdict === "fail") return exitCode === 1 ? meaning : `${meaning} The baseline knows it, so the exit code is 0.`;
  if (exitCode === 1) return 'But this run FAILS with exit code 1: see "Gate" above.';
  return rules.some(({ status }) => status === "fail") ? `${meaning} A should rule failed.` : meaning;
}

/** The verdict, what it does not cover, and the setting that would add the most. */
export function verdictSection(report: GatedReport): Line[] {
  const { verdict, gate, notShown = [] } = report;
  const next = nextStep(report);
  return [
    {
      head: `Verdict: ${verdict}. `,
      headStyles: [gate.exitCode === 1 ? "red" : COLOURS[verdict], "bold"],
      text: meaningOf(report),
      tail: `(${tally(report)})`,
      hang: 2,
    },
    ...(notShown.length > 0 ? [{ text: "Not shown:" }] : []),
    ...notShown.map((text) => ({ head: "  - ", text })),
    ...(next ? [{ head: "Next: ", headStyles: ["bold" as const], text: next }] : []),
  ];
}
