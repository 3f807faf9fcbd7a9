import { createPublicKey, type KeyObject, sign } from "node:crypto";
import { stringify } from "yaml";
import { EXACT_NUMBER_OPTIONS } from "../base/yaml-scalars.ts";
import { badge } from "../reports/badge.ts";
import type { GatedReport } from "../reports/gate.ts";
import type { Settings } from "../runner/config/settings.ts";
import { nameOf } from "../runner/verdict/report.ts";
import { loadContract } from "../spec/load.ts";
import { BLOCK, blockOf } from "../spec/read-contract.ts";
import { digestLine, digestOf, MANIFEST, MANIFEST_DIGEST, type Manifest, SELF_ATTESTED, SIGNATURE } from "./bundle.ts";
import { reportFiles } from "./report-files.ts";
import { isModified, type Tested, type Weakening, weakeningsOf } from "./weakenings.ts";

/** Each weakening once, with the names of the operations that have it, unless all do. */
function weakeningsAmong(runs: (Tested & { name?: string })[]): Weakening[] {
  const all = runs.flatMap((run) => weakeningsOf(run).map((one) => ({ ...one, name: run.name })));
  return [...new Set(all.map(({ detail }) => detail))].map((detail) => {
    const having = all.filter((one) => one.detail === detail);
    const names = having.length === runs.length ? "" : `${having.map(({ name }) => name).join(", ")}: `;
    return { label: having[0]?.label ?? "", detail: names + detail };
  });
}

/** Every file of the bundle for a run that passed, by name. */
export function certificateFiles(
  report: GatedReport,
  all: [Settings, ...Settings[]],
  key?: KeyObject,
): Record<string, string> {
  const [{ config, contract, folder, secrets }] = all;
  const { contract: stated, document } = loadContract(config.contract, folder);
  const runs = all.map((one) => ({ ...one, stated, tested: one.contract }));
  const [weakenings, isAnyModified] = [weakeningsAmong(runs), runs.some(isModified)];
  const weakenedBy = weakenings.map(({ detail }) => secrets.hide(detail));
  const labels = weakenings.length > 0 ? ` (${[...new Set(weakenings.map(({ label }) => label))].join(", ")})` : "";
  const contracts = all.map((one) => [
    `contract.${one.name === undefined ? "" : `${one.name}.`}openapi.yaml`,
    stringify(secrets.hideIn({ ...document, [BLOCK]: blockOf(one) }), EXACT_NUMBER_OPTIONS),
  ]);
  const files: Record<string, string> = {
    ...reportFiles({ ...report, notes: [...weakenedBy, ...report.notes] }),
    "badge.svg": badge(
      `idempotency: ${contract.name}${isAnyModified ? ", modified" : ""}${labels}`,
      `self-attested ${report.startedAt.slice(0, 10)}`,
    ),
    ...Object.fromEntries(contracts),
  };
  const manifest: Manifest = {
    format: 1,
    statement: SELF_ATTESTED,
    verdict: "pass",
    date: report.startedAt,
    target: report.target,
    contract: { ...report.contract, isModified: isAnyModified },
    operations: report.operations?.map(({ name, method, path }) => `${name}: ${method} ${path}`),
    weakenedBy,
    capabilities: report.capabilities,
    notTried: report.notShown,
    notShown: Object.fromEntries(
      report.rules.filter(({ status }) => status !== "pass").map((rule) => [nameOf(rule), rule.status]),
    ),
    versions: { onceproof: report.version, node: process.versions.node },
    files: Object.fromEntries(Object.entries(files).map(([name, text]) => [name, digestOf(text)])),
    publicKey: key && createPublicKey(key).export({ type: "spki", format: "pem" }).toString(),
  };
  const text = `${JSON.stringify(manifest, null, 2)}\n`;
  const signature: Record<string, string> = key
    ? { [SIGNATURE]: `${sign(null, Buffer.from(text), key).toString("base64")}\n` }
    : {};
  return { ...files, [MANIFEST]: text, [MANIFEST_DIGEST]: digestLine(text), ...signature };
}
