import { expect, vi } from "vitest";
import { serve } from "../api/serve.ts";
import { createPayoutBody, listPayouts, postPayout } from "../testing/payout-calls.ts";
import { freePort } from "../testing/ports.ts";
import { pauseScript, TIMEOUT_MS, test } from "../testing/redis-deployment.ts";
import { ADD_PAYOUT, RESOLVE_PAYOUT } from "./stores/redis-ledger.ts";

const contract = "payouts";

/** Returns the statuses of the payouts with `reference`, after checking that the list and the lookup agree. */
async function getStatuses(url, reference) {
  const { data } = await listPayouts(url, { reference });
  expect((await listPayouts(url)).data.filter(({ metadata }) => metadata.reference === reference)).toEqual(data);
  return data.map(({ status }) => status);
}

const waitForStatuses = (url, reference, expected) =>
  vi.waitFor(async () => expect(await getStatuses(url, reference)).toEqual(expected), TIMEOUT_MS);

test("a payout in flight is listed as unknown, and then as paid under the same id", async ({ keep, gateway }) => {
  const { url } = await keep(serve({ contract, sinkUrl: gateway.url }));
  const heldResponse = new Promise((resolve) => Object.assign(gateway, { respond: resolve }));
  const pendingResponse = postPayout(url, "po-1");
  const response = await heldResponse;
  const [listed] = (await listPayouts(url)).data;
  expect(listed).toEqual({ id: "pay_1", status: "unknown", ...createPayoutBody("po-1") });

  response.end();
  expect(await pendingResponse).toEqual({ status: 201, body: { ...listed, status: "paid" } });
  expect(await getStatuses(url, "po-1")).toEqual(["paid"]);
});

test("a payout that could not reach the gateway is not listed", async ({ keep }) => {
  const { url } = await keep(serve({ contract, sinkUrl: `http://127.0.0.1:${await freePort()}` }));
  expect((await postPayout(url, "po-1")).status).toBe(502);
  expect(await getStatuses(url, "po-1")).toEqual([]);
});

test.for(["memory", "redis"])(
  "pages in %s include unknown payouts, and skip refused ones",
  async (kind, { redis, gateway, startServer }) => {
    const { url } = await startServer({ contract, store: kind === "redis" ? redis.store : kind });
    for (const [index, status] of [429, 200, 429, 429, 429, 504, 429, 200, 429].entries()) {
      gateway.respond = (response) => response.writeHead(status).end();
      await postPayout(url, `key-${index}`, createPayoutBody("po-1"));
    }
    for (const filter of [{}, { reference: "po-1" }]) {
      const getPage = async (cursor) => {
        const { data, has_more } = await listPayouts(url, { ...filter, limit: 1, ...cursor });
        return [...data.map(({ id, status }) => `${id} ${status}`), has_more];
      };
      expect(await getPage({})).toEqual(["pay_2 paid", true]);
      expect(await getPage({ starting_after: "pay_2" })).toEqual(["pay_6 unknown", true]);
      expect(await getPage({ starting_after: "pay_6" })).toEqual(["pay_8 paid", false]);
    }
  },
);

test.for(["onRequest", "onReply"])(
  "an outage before the send (%s) pays nothing, and a retry pays",
  async (phase, { relay, gateway, startServer }) => {
    const { url } = await startServer({ contract });
    const paused = pauseScript(relay, phase, ADD_PAYOUT);
    const pendingResponse = postPayout(url, "po-1");
    (await paused)("cut");
    expect([(await pendingResponse).status, gateway.bodies]).toEqual([503, []]);

    await vi.waitFor(async () => expect((await postPayout(url, "po-1")).status).toBe(201), TIMEOUT_MS);
    await waitForStatuses(url, "po-1", ["paid"]);
    expect(gateway.bodies).toHaveLength(1);
  },
);

test("an outage after the send gives a 201, and the payout is unknown until Redis is back", async ({
  redis,
  admin,
  relay,
  startServer,
}) => {
  const { url } = await startServer({ contract });
  const replica = await startServer({ contract, store: redis.store });
  const paused = pauseScript(relay, "onRequest", RESOLVE_PAYOUT);
  const pendingResponse = postPayout(url, "po-1");
  const decide = await paused;
  const endOutage = relay.takeDown();
  decide("cut");
  expect(await pendingResponse).toMatchObject({ status: 201, body: { status: "paid" } });
  expect(await getStatuses(replica.url, "po-1")).toEqual(["unknown"]);

  endOutage();
  await waitForStatuses(replica.url, "po-1", ["paid"]);
  expect(await admin.keys("*:payout:*")).toEqual([]);
});

test("an entry that reaches Redis after its call gave up is not written", async ({ relay, gateway, startServer }) => {
  const { url } = await startServer({ contract });
  const paused = pauseScript(relay, "onRequest", ADD_PAYOUT);
  const resolved = pauseScript(relay, "onReply", RESOLVE_PAYOUT);
  expect((await postPayout(url, "po-1")).status).toBe(503);
  (await resolved)("pass");
  const executed = pauseScript(relay, "onReply", ADD_PAYOUT);
  (await paused)("pass");
  (await executed)("pass");
  expect([await getStatuses(url, "po-1"), gateway.bodies]).toEqual([[], []]);
});
