import * as z from "zod";
import { readJson } from "../base/document.ts";
import { Problem } from "../base/problem.ts";
import type { OperationResult, Report, RuleResult } from "../runner/verdict/report.ts";

const findingSchema = z.object({
  expected: z.string(),
  seen: z.string(),
  harm: z.enum(["extra send", "lost send"]).optional(),
  code: z.string().optional(),
});

const scenarioSchema = z.object({
  title: z.string(),
  status: z.enum(["pass", "fail", "untested"]).optional(),
  reason: z.string().optional(),
  findings: z.array(findingSchema),
  events: z
    .array(z.object({ type: z.string(), marker: z.string().optional(), outcome: z.string().optional() }))
    .optional(),
});

const baselineSchema = z.looseObject({
  format: z.literal(1),
  kind: z.enum(["server", "client", "sdk"]),
  version: z.string(),
  seed: z.number().optional(),
  capabilities: z.array(z.string()).optional(),
  contract: z.looseObject({ name: z.string(), digest: z.string() }),
  operations: z.array(z.looseObject({ name: z.string(), digest: z.string() })).optional(),
  rules: z
    .array(
      z.looseObject({
        id: z.string(),
        operation: z.string().optional(),
        status: z.enum(["pass", "fail", "untested", "not-applicable"]),
        reason: z.string().optional(),
        scenarios: z.array(scenarioSchema).optional(),
      }),
    )
    .min(1),
});

export type BaselineFinding = z.output<typeof findingSchema>;
export type BaselineScenario = z.output<typeof scenarioSchema>;

export interface BaselineRule extends Pick<RuleResult, "id" | "operation" | "status" | "reason"> {
  scenarios?: BaselineScenario[];
}

/** The part of an earlier report that a later run is compared with. */
export interface Baseline extends Pick<Report, "kind" | "version" | "contract" | "seed"> {
  capabilities?: string[];
  operations?: Pick<OperationResult, "name" | "digest">[];
  rules: BaselineRule[];
}

export function readBaseline(file: string): Baseline {
  const baseline = readJson(file, "baseline", baselineSchema);
  if (baseline.version !== "0.1.0" || baseline.capabilities?.includes("count")) return baseline;
  // That release passed send.first without counting, so the rule has not been lost since.
  const rules = baseline.rules.map((rule) =>
    rule.id === "send.first" && rule.status === "pass" ? { ...rule, status: "untested" as const } : rule,
  );
  return { ...baseline, rules };
}

const KINDS: Record<Report["kind"], string> = { server: "a server", client: "a client", sdk: "an SDK" };

/** A later release may correct a bundled contract, so terms are compared only within one version. */
export function checkBaseline(
  baseline: Baseline,
  { kind, version, contract, operations }: Omit<Baseline, "rules">,
): void {
  const advice = "Make a new one from a run of this kind.";
  if (baseline.kind !== kind) {
    throw new Problem(`The baseline is from ${KINDS[baseline.kind]} run, and this tests ${KINDS[kind]}. ${advice}`);
  }
  if (baseline.contract.name !== contract.name) {
    throw new Problem(
      `The baseline is for the contract ${baseline.contract.name}, and this run is for ${contract.name}. ${advice}`,
    );
  }
  if (baseline.operations && !operations?.length) {
    throw new Problem(`The baseline is from a config with \`operations\`, and this one has none. ${advice}`);
  }
  if (baseline.version !== version) return;
  // A baseline of a lone `request` stands for the first operation.
  const [first] = operations ?? [];
  const changed = operations?.find(({ name, digest }) =>
    baseline.operations?.some((one) => one.name === name && one.digest !== digest),
  );
  if (changed || baseline.contract.digest !== (baseline.operations ? contract : (first ?? contract)).digest) {
    const where = changed ? ` for ${changed.name}` : "";
    throw new Problem(`The baseline is for another contract: ${contract.name} with other terms${where}. ${advice}`);
  }
}
