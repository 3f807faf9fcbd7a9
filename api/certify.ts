import { existsSync, mkdirSync, readdirSync, realpathSync, renameSync, rmSync, statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { createFile, isTaken, tryFolder } from "../base/files.ts";
import { Problem, reasonOf } from "../base/problem.ts";
import { type GatedReport, gate } from "../reports/gate.ts";
import type { Settings } from "../runner/config/settings.ts";
import { readKey } from "./bundle.ts";
import { certificateFiles } from "./certificate.ts";
import { prepare, type RunOptions } from "./prepare.ts";
import { execute } from "./run.ts";

export interface CertifyOptions extends Pick<RunOptions, "allowRemote" | "planted" | "thorough" | "onProgress"> {
  config: NonNullable<RunOptions["config"]>;
  /** A folder that is empty or not there yet. */
  out: string;
  /** A PEM file with an Ed25519 private key. */
  sign?: string;
}

/** The real path of the bundle's folder. It is checked before a run is spent on it. */
function placeFor(out: string): string {
  if (isTaken(out) && !(existsSync(out) && statSync(out).isDirectory() && readdirSync(out).length === 0)) {
    throw new Problem(
      `${out} is not an empty folder, and a bundle never replaces anything. Name a new one with --out.`,
    );
  }
  const place = existsSync(out) ? realpathSync(out) : resolve(out);
  try {
    tryFolder(dirname(place));
  } catch (error) {
    throw new Problem(`Cannot write the bundle to ${out}: ${reasonOf(error)}. Choose another folder with --out.`);
  }
  return place;
}

/** The bundle is put together beside its folder and then renamed, so it is there whole or not at all. */
function writeBundle(files: Record<string, string>, out: string): void {
  const draft = `${out}.${process.pid}.draft`;
  try {
    mkdirSync(draft);
    for (const [name, text] of Object.entries(files)) createFile(join(draft, name), text);
    renameSync(draft, out);
  } catch (error) {
    rmSync(draft, { recursive: true, force: true });
    throw new Problem(`Cannot write the bundle to ${out}: ${reasonOf(error)}.`);
  }
}

/** Runs every rule, and writes a bundle only if the verdict is `pass`. The report's gate says what stands in the way. */
export async function certify({
  config,
  out,
  sign: keyFile,
  allowRemote,
  planted,
  thorough,
  onProgress,
}: CertifyOptions): Promise<GatedReport> {
  const options = { config, allowRemote, planted, thorough, onProgress, longHold: true };
  const prepared = await prepare(options);
  const key = keyFile === undefined ? undefined : readKey(keyFile, "private");
  const place = placeFor(out);

  const report = gate((await execute(prepared, options)).report, { complete: true });
  const [first, ...others] = prepared.operations;
  const all: [Settings, ...Settings[]] = [first.settings, ...others.map(({ settings }) => settings)];
  if (report.verdict === "pass") writeBundle(certificateFiles(report, all, key), place);
  return report;
}
