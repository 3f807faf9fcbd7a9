import { renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { headOf, isSameFile, isTaken, replaceFiles, tryFolder } from "../base/files.ts";
import { Problem, reasonOf } from "../base/problem.ts";
import type { GatedReport } from "../reports/gate.ts";
import { MANIFEST, SELF_ATTESTED } from "./bundle.ts";
import { isReportFile, outcomeIn, reportFiles, WRITERS } from "./report-files.ts";

/** Ends the name of an earlier report while a run is under way, so that no reader takes it for that run's. */
const EARLIER = ".onceproof-earlier";

/** The name that a report takes where its own is the baseline's. */
const spareName = (name: string): string => name.replace(".", ".new.");

/** The folder that `--out` names. Nothing in it is replaced or removed but onceproof's reports, and never a baseline. */
export class ReportFolder {
  readonly #folder: string;
  readonly #baseline: string | undefined;
  /** The files that `setAside` has renamed. */
  #earlier: string[] = [];

  constructor(folder: string, baseline?: string) {
    this.#folder = folder;
    this.#baseline = baseline;
  }

  #isBaseline(file: string): boolean {
    return this.#baseline !== undefined && isSameFile(file, this.#baseline);
  }

  #isBundle(): boolean {
    return headOf(join(this.#folder, MANIFEST)).includes(SELF_ATTESTED);
  }

  #trying(act: () => void, advice: string = "Choose another with --out."): void {
    try {
      act();
    } catch (error) {
      throw new Problem(`Cannot write to the folder ${this.#folder}: ${reasonOf(error)}. ${advice}`);
    }
  }

  /** Where this run's report of that name goes. */
  pathOf(name: string): string {
    const file = join(this.#folder, name);
    return this.#isBaseline(file) ? join(this.#folder, spareName(name)) : file;
  }

  /** Takes the earlier reports out of sight. From here on the folder holds no verdict, even if this process is killed. */
  setAside(): void {
    if (this.#isBundle()) return;
    this.#trying(() => {
      for (const name of Object.keys(WRITERS)) {
        const isOurs = (file: string): boolean => isReportFile(name, headOf(file)) && !this.#isBaseline(file);
        for (const file of [name, spareName(name)].map((one) => join(this.#folder, one))) {
          if (isOurs(file + EARLIER)) rmSync(file + EARLIER, { force: true });
          if (!isOurs(file)) continue;
          if (isTaken(file + EARLIER)) rmSync(file);
          else {
            renameSync(file, file + EARLIER);
            this.#earlier.push(file);
          }
        }
      }
    });
  }

  /** Removes the reports that were set aside. */
  dropEarlier(): void {
    for (const file of this.#earlier.splice(0)) rmSync(file + EARLIER, { force: true });
  }

  /** Makes sure that the reports can be written, and would replace nothing of the user's. */
  check(): void {
    if (this.#isBundle()) {
      throw new Problem(`${this.#folder} holds a certificate, which is never changed. Name another folder with --out.`);
    }
    for (const name of Object.keys(WRITERS)) {
      const file = this.pathOf(name);
      if (isTaken(file) && (this.#isBaseline(file) || !isReportFile(name, headOf(file)))) {
        throw new Problem(
          `${file} is not a report of onceproof's, so it is never overwritten. Move it, or name another folder with --out.`,
        );
      }
    }
    this.#trying(() => tryFolder(this.#folder));
  }

  /** After a write that failed, the earlier reports get their names back only if they say what this run would have. */
  #keepEarlier({ verdict, gate }: GatedReport): string {
    const files = this.#earlier.splice(0);
    if (files.length === 0) return "";
    const earlier = outcomeIn(headOf(this.pathOf("report.json") + EARLIER, 2 ** 20));
    if (earlier.verdict !== verdict || earlier.exitCode !== gate.exitCode) {
      return ` An earlier run's, with another result, now end in ${EARLIER}.`;
    }
    for (const file of files) if (!isTaken(file)) renameSync(file + EARLIER, file);
    return " Those in it are from an earlier run with the same verdict.";
  }

  /** Writes every report whole, or none. */
  write(report: GatedReport): void {
    const texts = Object.entries(reportFiles(report));
    try {
      this.check();
      this.#trying(
        () => replaceFiles(texts.map(([name, text]) => [this.pathOf(name), text])),
        "No report was written.",
      );
    } catch (error) {
      throw new Problem(reasonOf(error) + this.#keepEarlier(report));
    }
    this.dropEarlier();
  }
}
