// One feature at one size, in a process of its own: scale-case.js NAME FACTOR
import { bundledTarget } from "../api/bundled-target.ts";
import { drillSetup } from "../api/drill.ts";
import { execute } from "../api/run.ts";
import { resolveSettings } from "../runner/config/settings.ts";
import { runDrill } from "../runner/drill/drill.ts";
import { planRun } from "../runner/run/plan.ts";
import { jumpTo, outage, recover } from "../suites/client/outage.ts";
import { serverScenarios } from "../suites/server/all.ts";
import { preparedAs } from "../testing/targets.ts";

const [name, factor] = [process.argv[2], Number(process.argv[3])];
const copies = (items) => Array.from({ length: factor }, () => items.map((item) => ({ ...item }))).flat();

const cases = {
  /** Every scenario of a thorough run, that many times over. The rules that only wait are left out. */
  async thorough() {
    const { config, start } = bundledTarget({ rateLimit: { requests: 1e9, seconds: 60 } });
    const [settings, choices] = [resolveSettings(config, "."), { thorough: true, skip: ["flight.timeout", "limit"] }];
    const plan = planRun(settings, { start }, choices, copies(serverScenarios));
    return (await execute(preparedAs(settings, plan, { start }), choices)).report.verdict !== "fail";
  },
  async client() {
    const run = async (stage) => {
      const payouts = stage.newPayouts(380 * factor);
      outage(
        stage,
        payouts.filter((_, at) => at % 5 < 3),
      );
      await stage.client.run("send", payouts);
      recover(stage);
      jumpTo(stage, "longExpired");
      await stage.client.run("replay");
      stage.checkPaidOnce();
    };
    return (
      (
        await runDrill(
          { run },
          await drillSetup({ command: [process.execPath, process.env.BIN, "payer"], stepTimeout: 300 }),
        )
      ).paidOnce ===
      380 * factor
    );
  },
};

process.exitCode = (await cases[name]()) ? 0 : 1;
