import { type Prepared, prepare } from "../api/prepare.ts";
import { execute, headingOf } from "../api/run.ts";
import { version } from "../api/version.ts";
import { checkNewFile, writeNewFile } from "../api/write.ts";
import { Problem } from "../base/problem.ts";
import type { Planned } from "../runner/run/run.ts";
import { contractHeading } from "../runner/verdict/rules.ts";
import { ruleById } from "../spec/rules/all.ts";
import { levelOf } from "../spec/rules/rule.ts";
import { clearedFolder, conclude } from "./conclude.ts";
import { columns, say } from "./print.ts";
import type { RunFlags } from "./run.ts";

function showPlan({ settings: { name, contract, operation, secrets }, plan }: Planned, target: string): void {
  const rows = plan.event.rules.map(({ id, omission }) => {
    const gap =
      omission ??
      plan.event.scenarios.find((one) => one.rule === id && one.part === "needed" && one.omission)?.omission;
    return [`  ${id}`, levelOf(ruleById(id), contract), gap ? `${gap.status}: ${gap.reason}` : "runs"];
  });
  const about = name === undefined ? "" : `${name}, `;
  say(
    secrets.hide(
      `Plan for ${target}: ${about}${operation.method} ${operation.path}, under the ${contract.name} contract`,
    ),
  );
  say(secrets.hide(columns(rows)));
}

function showPlans({ operations, target }: Prepared): void {
  const chosen = operations.filter(({ plan }) => !plan.isLeftOut);
  for (const one of chosen) showPlan(one, target);
  const [{ addressing, secrets }, sends] = [
    operations[0].settings,
    chosen.reduce((sum, { plan }) => sum + plan.sends, 0),
  ];
  const recipients = addressing.about ? `, to ${addressing.about}` : "";
  const before = chosen.some(({ settings }) => settings.operation.before)
    ? " Each new call makes its `before` requests too."
    : "";
  say(
    `A run makes about ${sends} real sends${secrets.hide(recipients)}, and more on a faulty target.${before} Nothing was sent.`,
  );
  if (chosen.some(({ settings }) => settings.remote.length > 0))
    say("The target is not loopback, so a run needs --allow-remote.");
}

export async function runAction(url: string | undefined, flags: RunFlags): Promise<void> {
  const folder = flags.dryRun ? undefined : clearedFolder(flags);
  const options = { ...flags, url };
  const prepared = await prepare(options);
  const { contract, operations } = prepared;
  const { suggest } = flags;
  if (suggest !== undefined && contract.name !== "generic") {
    throw new Problem("--suggest works under `contract: generic`.");
  }
  if (suggest !== undefined && operations.filter(({ plan }) => !plan.isLeftOut).length > 1) {
    throw new Problem("--suggest writes the contract of one operation. Choose it with --only.");
  }
  if (!folder) return showPlans(prepared);
  if (suggest !== undefined) checkNewFile(suggest);

  let suggestion: string | undefined;
  const heading = {
    kind: "server",
    version,
    contract: contractHeading(contract),
    operations: operations.flatMap(({ settings }) => headingOf(settings) ?? []),
  } as const;
  await conclude(flags, folder, heading, async (onProgress, baseline) => {
    // The same shapes give the same findings, which can then be compared.
    const seed = flags.seed ?? baseline?.seed;
    const { report, ran } = await execute(prepared, { ...options, seed, onProgress });
    if (suggest !== undefined && ran[0]) {
      suggestion = (await import("../api/suggest.ts")).suggestContract(ran[0].settings, report, ran[0].observed);
    }
    return report;
  });
  if (suggest === undefined || suggestion === undefined) return;
  writeNewFile(suggest, suggestion);
  say(`The contract that the target was seen to follow is in ${suggest}`);
}
