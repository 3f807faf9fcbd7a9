import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import pLimit from "p-limit";
import { correctServices, faultyServices } from "../testing/recovery/catalogue.ts";
import { BIN, row, seconds, timed, times } from "./measure.ts";
import { whileBusy } from "./steady.ts";
import { withConfig, withPostgres } from "./stores.ts";

const BOOT_SECONDS = 3;
export const named = (name) => correctServices.find((one) => one.name === name);

/** One run of the CLI on a service, with empty stores. */
export function runOn(postgres, { needs, config }, { args = [], code = 0, change = () => {} } = {}) {
  const changed = (urls) => ({ ...config(urls), ...change(config(urls)) });
  return withConfig(postgres, { needs, config: changed }, async (file) => {
    const folder = dirname(file);
    const ms = await timed([BIN, "run", "--config", file, "--out", ".", ...args], { folder, code });
    return { ms, report: JSON.parse(readFileSync(join(folder, "report.json"), "utf8")) };
  });
}

async function wholeRuns(postgres) {
  for (const name of ["one-transaction", "forwarded-key", "outbox-with-key"]) {
    const { ms, report } = await runOn(postgres, named(name));
    const seen = `${seconds(ms)}, ${report.recovery.fired} faults`;
    row(`A whole run on the Postgres example, ${name}`, seen, "at most 15 s", ms <= 15_000);
  }
}

/** One restart for each crash point would take the run with no crash, and that many boots. */
async function slowBoot(postgres, name) {
  const change = ({ start }) => ({ start: `sleep ${BOOT_SECONDS}; ${start}` });
  const { ms, report } = await runOn(postgres, named(name), { change, args: ["--only", "recovery"] });
  const without = await runOn(postgres, named(name), {
    change,
    args: ["--only", "recovery", "--skip", "recovery.crash"],
  });
  const points = report.recovery.steps.filter(({ faults }) => faults.crash).length;
  const ratio = (without.ms + points * BOOT_SECONDS * 1000) / ms;
  const seen = `${times(ratio)} sooner than a restart for each of ${points} crash points (${seconds(ms)})`;
  row(`\`--only recovery\` with a boot of ${BOOT_SECONDS} s, ${name}`, seen, "at least 2x", ratio >= 2);
}

export const recovery = () =>
  withPostgres(async (postgres) => {
    await wholeRuns(postgres);
    for (const name of ["one-transaction", "outbox-with-key"]) await slowBoot(postgres, name);
  });

const repeated = (services, rounds) => Array.from({ length: rounds }, () => services).flat();
const told =
  ({ name }) =>
  (error) =>
    console.error(`${name}: ${error.message}`);

export const caught = () =>
  withPostgres(async (postgres) => {
    const runs = repeated(faultyServices, 20);
    const fails = ({ rule, ...service }) =>
      runOn(postgres, service, { args: ["--only", rule], code: rule === "recovery.resumes" ? 0 : 1 }).then(
        ({ report }) =>
          report.rules.some(({ id, status }) => id === rule && status === "fail") ||
          console.error(`${service.name} was missed`),
        told(service),
      );
    const count = (await pLimit(8).map(runs, fails)).filter(Boolean).length;
    row(
      `${faultyServices.length} faulty services, 20 runs each`,
      `caught in ${count} of ${runs.length}`,
      "all",
      count === runs.length,
    );
  });

export const steadyRecovery = () =>
  withPostgres(async (postgres) => {
    const runs = repeated(correctServices, 8);
    const verdictOf = (service) =>
      runOn(postgres, service).then(({ report }) => {
        const gaps = report.rules.filter(({ level, status }) => level === "must" && status === "untested");
        for (const { id, reason } of gaps) console.error(`${service.name}: ${id}: ${reason}`);
        return report.verdict;
      }, told(service));
    const verdicts = await whileBusy(() => pLimit(6).map(runs, verdictOf));
    const [passed, partial] = ["pass", "partial"].map((one) => verdicts.filter((verdict) => verdict === one).length);
    row(
      `${runs.length} whole runs on ${correctServices.length} correct services, 6 at a time, with a busy loop on each core`,
      `${passed} pass, ${partial} partial, ${runs.length - passed - partial} failed`,
      "none failed",
      passed + partial === runs.length,
    );
  });
