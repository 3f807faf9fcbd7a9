import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { stringify } from "yaml";
import { startPayouts } from "../api/drill-provider.ts";
import { Provider } from "../runner/drill/provider.ts";
import { BIN, here, row, SCRATCH, seconds, times, usageOf } from "./measure.ts";

async function tenfold(what, measure, unit = "ms") {
  const [usual, large] = [await measure(1), await measure(10)];
  const [time, memory] = [large[unit] / usual[unit], large.peakMb / usual.peakMb];
  const seen = `${times(time)} the ${unit === "ms" ? "time" : "CPU time"} (${seconds(usual[unit])}, then ${seconds(large[unit])}), ${times(memory)} the memory`;
  row(`${what}, at ten times the size`, seen, "at most 10x", time <= 10 && memory <= 10);
}

const inProcess = (name) => (factor) =>
  usageOf(["--import", import.meta.resolve("tsx"), here("scale-case.ts"), name, String(factor)], { env: { BIN } });

function init(factor) {
  const count = 200 * factor;
  const schemaAt = (n) => ({ $ref: `#/components/schemas/S${n % count}` });
  const each = (make) => Object.fromEntries(Array.from({ length: count }, (_, n) => make(n)));
  const operation = (n) => ({
    parameters: [{ name: "Idempotency-Key", in: "header" }],
    requestBody: { content: { "application/json": { schema: schemaAt(n) } } },
  });
  const schema = (n) => ({
    type: "object",
    properties: { note: { type: "string" }, next: schemaAt(n + 1), other: schemaAt(7 * n + 3) },
  });
  const document = {
    openapi: "3.1.0",
    paths: each((n) => [`/things${n}`, { post: operation(n) }]),
    components: { schemas: each((n) => [`S${n}`, schema(n)]) },
  };
  writeFileSync(`${SCRATCH}/api.yaml`, stringify(document));
  rmSync(`${SCRATCH}/onceproof.yaml`, { force: true });
  return (...flags) => usageOf([BIN, "init", "api.yaml", ...flags]);
}

const payer = (step) => async (factor) => {
  const provider = new Provider();
  const server = await startPayouts(provider);
  const lines = [];
  for (let n = 0; n < 10_000 * factor; n++) {
    const payout = { id: `po-${n}`, supplier: `s-${n % 500}`, invoice: `inv-${n}`, amount: 100 + n, currency: "GBP" };
    if (n % 2 === 0) await server.pay(payout);
    const end = n % 2 === 0 ? { event: "found", state: "paid" } : { event: "held", reason: "unknown: no reply" };
    for (const event of [{ event: "queued" }, { event: "attempt", ticket: String(n) }, end]) {
      lines.push(JSON.stringify({ format: 2, payout, at: { local: 0, provider: 0 }, ...event }));
    }
  }
  mkdirSync(`${SCRATCH}/state`, { recursive: true });
  writeFileSync(`${SCRATCH}/state/journal.jsonl`, lines.join("\n"));
  return usageOf([BIN, "payer", step, "--state", "state", "--url", server.url], {
    env: { ONCEPROOF_API_KEY: provider.apiKey },
  }).finally(server.stop);
};

export async function scale() {
  await tenfold("`--thorough`, less its long hold", inProcess("thorough"), "cpuMs");
  await tenfold("The incident drill (380 payouts)", inProcess("client"));
  await tenfold("`init`, listing (200 operations)", (factor) => init(factor)());
  await tenfold("`init`, writing a config", (factor) => init(factor)("--operation", "POST /things7"));
  await tenfold("`payer queue` (10,000 payouts)", payer("queue"));
  await tenfold("`payer reconcile`", payer("reconcile"));
}
