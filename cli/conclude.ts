import { appendFileSync } from "node:fs";
import { basename } from "node:path";
import { styleText } from "node:util";
import { onExit } from "signal-exit";
import { ReportFolder } from "../api/report-folder.ts";
import { reasonOf } from "../base/problem.ts";
import { annotations } from "../reports/annotations.ts";
import { type Baseline, checkBaseline, readBaseline } from "../reports/baseline.ts";
import { type GatedReport, gate } from "../reports/gate.ts";
import { markdown } from "../reports/markdown.ts";
import { text } from "../reports/text.ts";
import type { Progress } from "../runner/run/schedule.ts";
import type { Report } from "../runner/verdict/report.ts";
import type { ReportFlags } from "./options.ts";
import { complain, say } from "./print.ts";
import { withProgress } from "./progress.ts";

/** Prints a report, tells GitHub Actions if that is where it runs, and sets the exit code. */
export function show(report: GatedReport, isVerbose: boolean = false): void {
  const { stdout, env } = process;
  const paint = stdout.isTTY && stdout.hasColors() ? styleText : undefined;
  stdout.write(text(report, { paint, columns: stdout.isTTY ? stdout.columns : undefined, isVerbose }));
  if (env.GITHUB_ACTIONS === "true") stdout.write(annotations(report));
  try {
    if (env.GITHUB_STEP_SUMMARY) appendFileSync(env.GITHUB_STEP_SUMMARY, `\n${markdown(report)}`);
  } catch (error) {
    complain(`Cannot add to the step summary: ${reasonOf(error)}.`);
  }
  process.exitCode = report.gate.exitCode;
}

/** The first thing that a run does: however it ends from here on, no earlier verdict passes for its own. */
export function clearedFolder({ out, baseline }: ReportFlags): ReportFolder {
  const folder = new ReportFolder(out, baseline);
  onExit(() => folder.dropEarlier());
  folder.setAside();
  return folder;
}

/** Runs `work` for its report, and writes and shows that. The flags are checked first, so that no run is wasted. */
export async function conclude(
  flags: ReportFlags,
  folder: ReportFolder,
  heading: Omit<Baseline, "rules">,
  work: (onProgress: (progress: Progress) => void, baseline?: Baseline) => Promise<Report>,
): Promise<void> {
  const baseline = flags.baseline === undefined ? undefined : readBaseline(flags.baseline);
  if (baseline) checkBaseline(baseline, heading);
  folder.check();
  const report = gate(await withProgress((onProgress) => work(onProgress, baseline)), { ...flags, baseline });
  try {
    folder.write(report);
  } finally {
    show(report, flags.verbose);
  }
  const json = basename(folder.pathOf("report.json"));
  const aside = json === "report.json" ? "" : `, where report.json is the baseline and this run's is ${json}`;
  say(`Reports are in ${flags.out}${aside}`);
}
