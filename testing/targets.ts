import { deepStrictEqual } from "node:assert";
import { appTarget } from "../api/app-target.ts";
import { bundledTarget } from "../api/bundled-target.ts";
import { prepare } from "../api/prepare.ts";
import { execute } from "../api/run.ts";
import { resolveSettings } from "../runner/config/settings.ts";
import { planRun } from "../runner/run/plan.ts";
import { judge } from "../runner/verdict/judge.ts";
import { nameOf } from "../runner/verdict/report.ts";
import { serverScenarios } from "../suites/server/all.ts";
import { TENANTS } from "./orders-service.ts";

/** A wait of one second in place of five, so that many servers can be run. */
export const SHORT_WAIT = { inFlight: { waitSeconds: 1 } };

/** Under that wait, the holds are shorter too. */
const SHORT_HOLDS = { holdMs: 1100, longHoldMs: 12_500 };

export const preparedAs = (settings, plan, hooks) => ({
  operations: [{ settings, plan }],
  contract: settings.contract,
  hooks,
  target: "a test server",
});

/** Runs a plan. Its history is saved and judged again, which must give every rule the same status. */
async function executeTwice(prepared, options) {
  const { report, ran } = await execute(prepared, options);
  const statuses = (rules) => rules.map(({ id, status }) => `${id}: ${status}`);
  for (const { history, settings } of ran) {
    const { rules } = judge(JSON.parse(JSON.stringify(history)), settings.contract);
    deepStrictEqual(statuses(rules), statuses(report.rules.filter(({ operation }) => operation === settings.name)));
  }
  return report;
}

/** Runs the suite against the reference server with some of its parts replaced. */
export async function runReplaced(replace, config = {}, { basePath = "", ...options } = {}) {
  const hasWait = [undefined, "xulo", "payouts"].includes(config.contract);
  const target = bundledTarget({ ...(hasWait && { override: SHORT_WAIT }), ...config }, replace);
  const settings = resolveSettings(target.config, ".");
  const hooks = { start: (sinkUrl) => target.start(sinkUrl).then(({ url, stop }) => ({ url: url + basePath, stop })) };
  const plan = planRun(
    settings,
    hooks,
    options,
    serverScenarios,
    target.config.override?.inFlight?.waitSeconds === 1 ? SHORT_HOLDS : undefined,
  );
  return { ...(await executeTwice(preparedAs(settings, plan, hooks), options)), plan };
}

/** Runs the suite against an app that is made from the sink's URL, under the generic contract unless told otherwise. */
export async function runService(app, config = {}, options = {}) {
  const given = { contract: "generic", apps: TENANTS, sink: "auto", ...config };
  // The app is made only once the sink has its port.
  const prepared = await prepare({ app: () => {}, config: given, ...options });
  return await executeTwice({ ...prepared, hooks: { start: (sinkUrl) => appTarget(app(sinkUrl))() } }, options);
}

export const having = (report, status, level) =>
  report.rules.filter((rule) => rule.status === status && (!level || rule.level === level)).map(nameOf);

export const ruleOf = (report, id) => report.rules.find((rule) => nameOf(rule) === id);

export const findingsOf = (report) =>
  report.rules.flatMap((rule) =>
    rule.scenarios.flatMap(({ findings }) =>
      findings.map(({ expected, seen }) => `${nameOf(rule)}: expected ${expected}; seen ${seen}`),
    ),
  );

/** Runs the suite as a config says. */
export const runConfig = async (config, options = {}) => executeTwice(await prepare({ config, ...options }), options);
