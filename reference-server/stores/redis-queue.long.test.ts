import { expect, vi } from "vitest";
import { push, QUEUED } from "../../testing/push-calls.ts";
import { advanceStoreClock, pauseScript, TIMEOUT_MS, test, waitForStatus } from "../../testing/redis-deployment.ts";
import { BEGIN_JOB, ENQUEUE_JOB, FINISH_JOB, JOB_LEASE_MS, QUEUE } from "./redis-queue-scripts.ts";
import { SETTLE } from "./redis-scripts.ts";

const SCRIPTS = { enqueue: ENQUEUE_JOB, begin: BEGIN_JOB, settle: SETTLE, finish: FINISH_JOB };

/** Repeats the call until it gets a 202. */
const retryUntilAccepted = (url) =>
  vi.waitFor(async () => {
    const response = await push(url, "k", QUEUED);
    expect(response.code).toBe(202);
    return response;
  }, TIMEOUT_MS);

test.for([
  ["enqueue", "onReply", "sent", 1],
  ["settle", "onRequest", "sent", 1],
  ["settle", "onReply", "sent", 1],
  ["begin", "onRequest", "sent", 1],
  ["begin", "onReply", "unknown", 0],
  ["finish", "onRequest", "unknown", 1],
  ["finish", "onReply", "sent", 1],
])(
  "after a crash at %s (%s) the key replays its 202, the stats are %s, and the gateway got %i",
  async ([step, phase, expectedStatus, expectedCount], { admin, relay, gateway, startServer }) => {
    const crashed = await startServer();
    const paused = pauseScript(relay, phase, SCRIPTS[step]);
    push(crashed.url, "k", QUEUED).catch(() => {});
    const decide = await paused;
    await crashed.stop();
    decide("cut");
    await advanceStoreClock(admin, JOB_LEASE_MS);

    const { url } = await startServer();
    const { id, ...response } = await push(url, "k", QUEUED);
    expect(response).toMatchObject({ code: 202, isReplay: true });
    await waitForStatus(url, id, expectedStatus);
    expect([gateway.bodies.length, await admin.zCard(QUEUE)]).toEqual([expectedCount, 0]);
  },
);

test.for(Object.keys(SCRIPTS).flatMap((step) => ["onRequest", "onReply"].map((phase) => [step, phase])))(
  "a Redis outage at %s (%s) leaves one send",
  async ([step, phase], { admin, relay, gateway, startServer }) => {
    const { url } = await startServer();
    const paused = pauseScript(relay, phase, SCRIPTS[step]);
    const pendingResponse = push(url, "k", QUEUED);
    const decide = await paused;
    const endOutage = relay.takeDown();
    decide("cut");
    const unconfirmed = { code: 503, message: expect.stringContaining("may have been queued") };
    expect(await pendingResponse).toMatchObject(step === "enqueue" ? unconfirmed : { code: 202 });
    endOutage();

    await waitForStatus(url, (await retryUntilAccepted(url)).id, "sent");
    expect([gateway.bodies.length, await admin.keys("*:job:*"), await admin.zCard(QUEUE)]).toEqual([1, [], 0]);
  },
);
