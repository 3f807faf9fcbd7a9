import { dirname, resolve } from "node:path";
import { createFile, isTaken, makeFolder, tryFolder } from "../base/files.ts";
import { Problem, reasonOf } from "../base/problem.ts";
import type { GatedReport } from "../reports/gate.ts";
import { ReportFolder } from "./report-folder.ts";

/**
 * Writes `report.json`, `junit.xml`, `report.html` and `report.md`: all of them whole, or none. It replaces only files
 * that onceproof wrote.
 */
export function writeReports(report: GatedReport, folder: string): void {
  new ReportFolder(folder).write(report);
}

function writing(file: string, write: () => void): void {
  if (isTaken(file)) throw new Problem(`${file} exists, and is never overwritten. Name a new file.`);
  try {
    write();
  } catch (error) {
    throw new Problem(`Cannot write ${file}: ${reasonOf(error)}.`);
  }
}

/** Makes sure that a new file can be written, before a run is spent on it. */
export function checkNewFile(file: string): void {
  writing(file, () => tryFolder(dirname(resolve(file))));
}

/** Writes a file for the user to edit. It never takes the place of one. */
export function writeNewFile(file: string, text: string): void {
  writing(file, () => {
    makeFolder(dirname(file));
    createFile(file, text);
  });
}
