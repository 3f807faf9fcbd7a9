import { join } from "node:path";
import { request } from "undici";
import { expect, vi } from "vitest";
import { serve } from "../api/serve.ts";
import { listPayouts } from "../testing/payout-calls.ts";
import { test as base, pauseScript, TIMEOUT_MS } from "../testing/redis-deployment.ts";
import { RESOLVE_PAYOUT } from "./stores/redis-ledger.ts";

const PAYOUTS_CSV = "id,supplier,invoice,amount,currency\npo-1,acme,inv-1,100,GBP\n";
const REPLAY_DELAY_SECONDS = 25 * 3600;

const test = base.extend({
  /** Runs a step of the real payer, with its clock `aheadSeconds` ahead. */
  runPayer: ({ cli, folder }, use) =>
    use((url, args, aheadSeconds = 0) =>
      cli(["payer", ...args, "--url", url, "--state", join(folder, "journal")], {
        input: PAYOUTS_CSV,
        env: {
          ONCEPROOF_API_KEY: "demo-key-a",
          ONCEPROOF_NOW: new Date(Date.now() + aheadSeconds * 1000).toISOString(),
        },
      }),
    ),
  /** Lets the key expire, and checks that a replay holds the payout although the gateway would pay it again. */
  expectHeldAfterExpiry: ({ runPayer, gateway }, use) =>
    use(async (url) => {
      gateway.respond = (response) => response.end();
      const body = JSON.stringify({ advanceSeconds: REPLAY_DELAY_SECONDS });
      expect((await request(`${url}/test/clock`, { method: "POST", body })).statusCode).toBe(200);

      const replay = await runPayer(url, ["replay"], REPLAY_DELAY_SECONDS);
      expect(gateway.bodies).toHaveLength(1);
      expect(replay).toMatchObject({ code: 1, stderr: expect.stringMatching(/po-1: .*unknown/) });
      expect((await listPayouts(url)).data).toMatchObject([{ status: "unknown", metadata: { reference: "po-1" } }]);
    }),
  startInMemory: ({ keep, gateway }, use) =>
    use(() => keep(serve({ contract: "payouts", controls: true, sinkUrl: gateway.url }))),
});

test.for([
  ["answers 504", (response) => response.writeHead(504).end()],
  ["answers 502", (response) => response.writeHead(502).end()],
  ["answers 500", (response) => response.writeHead(500).end()],
  ["cuts the connection", (response) => response.destroy()],
])(
  "a payout whose gateway pays and %s is held 25 h later",
  async ([, respond], { gateway, startInMemory, runPayer, expectHeldAfterExpiry }) => {
    gateway.respond = respond;
    const { url } = await startInMemory();
    expect((await runPayer(url, ["send"])).code).toBe(1);
    await expectHeldAfterExpiry(url);
    expect(await runPayer(url, ["reconcile"])).toMatchObject({ code: 1, stderr: expect.stringContaining("po-1") });
  },
);

test("a payout that is still in flight is held 25 h later, and is paid once the gateway answers", async ({
  gateway,
  startInMemory,
  runPayer,
  expectHeldAfterExpiry,
}) => {
  const heldResponse = new Promise((resolve) => Object.assign(gateway, { respond: resolve }));
  const { url } = await startInMemory();
  expect((await runPayer(url, ["send", "--timeout-ms", "2000"])).code).toBe(1);
  await expectHeldAfterExpiry(url);

  (await heldResponse).end();
  await vi.waitUntil(async () => (await listPayouts(url)).data[0].status === "paid", TIMEOUT_MS);
  expect([(await runPayer(url, ["replay"], REPLAY_DELAY_SECONDS)).code, gateway.bodies.length]).toEqual([0, 1]);
});

test.for(["the gateway answers", "the result is stored"])(
  "a payout whose server is killed before %s is held 25 h later",
  async (moment, { relay, gateway, spawnServer, runPayer, expectHeldAfterExpiry }) => {
    const server = await spawnServer("--contract payouts --controls");
    const reached =
      moment === "the gateway answers"
        ? new Promise((resolve) => Object.assign(gateway, { respond: resolve }))
        : pauseScript(relay, "onRequest", RESOLVE_PAYOUT);
    const sending = runPayer(server.url, ["send"]);
    await reached;
    await server.kill();
    expect((await sending).code).toBe(1);
    await server.start();
    await expectHeldAfterExpiry(server.url);
  },
);

test("a payout that the gateway refused is paid by the retry", async ({ gateway, startInMemory, runPayer }) => {
  gateway.respond = (response) => response.writeHead(gateway.bodies.length === 1 ? 429 : 200).end();
  const { url } = await startInMemory();
  expect([(await runPayer(url, ["send"])).code, gateway.bodies.length]).toEqual([0, 2]);
  expect((await listPayouts(url)).data).toMatchObject([{ status: "paid" }]);
});
