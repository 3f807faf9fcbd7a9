// Each feature through each interface, at its usual size and at ten times that.
import { readFileSync } from "node:fs";
import { INTERFACES } from "./interfaces.ts";
import { here, median, row, SCRATCH, seconds, times } from "./measure.ts";
import { withConfig, withPostgres } from "./stores.ts";

const linesOf = (count) => Array.from({ length: count }, (_, at) => ({ sku: `sku-${at}`, amount: 100 + at }));
const orderOf = (count, path = "/orders") => ({ path, body: { reference: "{{marker}}", lines: linesOf(count) } });

const onRedis = (settings) => ({
  needs: ["redis"],
  config: ({ redis }) => ({
    contract: "generic",
    start: `node ${here("peers/order-lines.js")}`,
    restart: true,
    sink: "auto",
    dependencies: { REDIS_URL: redis },
    apps: [{ key: "tenant-a-token" }, { key: "tenant-b-token" }],
    ...settings,
  }),
});

function receiver(count) {
  const secret = "whsec_madeUpForTheBenchmarks0123456789";
  const object = { id: "pi_{{marker}}", amount: 100, metadata: { reference: "{{marker}}" }, lines: linesOf(count) };
  return {
    needs: ["postgres"],
    config: ({ postgres }) => ({
      contract: "webhook",
      start: `DESIGN=inbox STRIPE_WEBHOOK_SECRET=${secret} node ${here("../examples/webhook-receiver/server.js")}`,
      restart: true,
      dependencies: { DATABASE_URL: postgres },
      effects: { sql: "select count(*) from credits where reference = $1" },
      request: {
        path: "/webhook",
        sign: { scheme: "stripe", secret },
        body: { type: "payment_intent.succeeded", data: { object } },
      },
    }),
  };
}

const operationsOf = (count) =>
  Object.fromEntries(Array.from({ length: count }, (_, at) => [`order${at}`, orderOf(2, `/orders${at}`)]));

async function tenfold(what, measure) {
  for (const [how, time] of Object.entries(INTERFACES)) {
    const [usual, large] = [await measure(time, 1), await measure(time, 10)];
    const seen = `${times(large / usual)} the time (${seconds(usual)}, then ${seconds(large)})`;
    row(`${what} (${how})`, seen, "at most 10x", large <= 10 * usual);
  }
}

/** The CLI's share of a run that is spent on its reports. The library writes them on request, and vitest writes none. */
async function reports(postgres) {
  const { writeReports } = await import(here("../dist/index.js"));
  const writing = (count) =>
    withConfig(postgres, onRedis({ operations: operationsOf(count) }), async (config) => {
      const runMs = await INTERFACES.CLI("run", { config });
      const report = JSON.parse(readFileSync(`${SCRATCH}/reports/latest/report.json`, "utf8"));
      const once = () => {
        const startedAt = performance.now();
        writeReports(report, `${SCRATCH}/again`);
        return performance.now() - startedAt;
      };
      const ms = median([once(), once(), once()]);
      return { ms, seen: `${Math.round(ms)} ms, ${((100 * ms) / runMs).toFixed(1)}% of the run` };
    });
  const [usual, large] = [await writing(1), await writing(10)];
  const seen = `${times(large.ms / usual.ms)} the time (${usual.seen}, then ${large.seen})`;
  row("The four reports: 1 operation with all faults, then 10", seen, "at most 10x", large.ms <= 10 * usual.ms);
}

export const features = () =>
  withPostgres(async (postgres) => {
    const runOf = (serviceAt) => (time, factor) =>
      withConfig(postgres, serviceAt(factor), (config) => time("run", { config, complete: true }));
    await tenfold(
      "Recovery: 3 steps for an order's lines, then 30",
      runOf((factor) => onRedis({ request: orderOf(3 * factor) })),
    );
    await tenfold(
      "Operations, with all faults: 1, then 10",
      runOf((factor) => onRedis({ operations: operationsOf(factor) })),
    );
    await tenfold(
      "Webhooks, with all faults: an event of 50 lines, then 500",
      runOf((factor) => receiver(50 * factor)),
    );
    await tenfold("`sdk`: a call of 50 lines, then 500", (time, factor) =>
      time("sdk", { complete: true, command: [process.execPath, here("peers/order-client.js"), String(50 * factor)] }),
    );
    await reports(postgres);
  });
