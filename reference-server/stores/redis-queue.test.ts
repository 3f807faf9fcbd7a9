import { expect, onTestFinished, vi } from "vitest";
import { push, QUEUED, statsOf } from "../../testing/push-calls.ts";
import { advanceStoreClock, pauseScript, TIMEOUT_MS, test, waitForStatus } from "../../testing/redis-deployment.ts";
import { redisStore } from "./redis.ts";
import { BEGIN_JOB, ENQUEUE_JOB, JOB_LEASE_MS, LOAD_JOB, QUEUE } from "./redis-queue-scripts.ts";

const DAY_MS = 86_400_000;
const TAG_SEND = { app_id: "app-a", contents: { en: "Ready" }, filters: [{ field: "tag", key: "qa", value: "1" }] };

/** Enqueues a job as a process would that then dies. */
async function enqueueOrphan(store, id, content = QUEUED) {
  const job = { id: `app-a:${id}`, content, attemptCount: 0 };
  await store.queue.enqueueJob(job, { status: 202, headers: {}, body: "{}" });
  return job;
}

async function openStore(redis) {
  const store = await redisStore(redis.store);
  onTestFinished(() => store.close());
  return store;
}

test.for([
  ["segment", QUEUED],
  ["tag", TAG_SEND],
])(
  "a %s send that is killed after its 202 goes out after the restart",
  async ([, body], { relay, gateway, spawnServer }) => {
    const server = await spawnServer();
    const paused = pauseScript(relay, "onRequest", BEGIN_JOB);
    const { code, id } = await push(server.url, "k", body);
    await paused;
    await server.kill();
    expect([code, gateway.bodies]).toEqual([202, []]);

    await server.start();
    await waitForStatus(server.url, id, "sent");
    expect(await push(server.url, "k", body)).toMatchObject({ code: 202, id, isReplay: true });
    expect(gateway.bodies).toEqual([body]);
  },
);

test("a send that is killed at the gateway is unknown, and is not sent again", async ({
  admin,
  gateway,
  spawnServer,
}) => {
  gateway.respond = () => {};
  const server = await spawnServer();
  const { id } = await push(server.url, "k", QUEUED);
  await vi.waitUntil(() => gateway.bodies.length > 0, TIMEOUT_MS);
  expect(await statsOf(server.url, id)).toBe("queued");
  await server.kill();
  await server.start();
  await advanceStoreClock(admin, JOB_LEASE_MS);
  await waitForStatus(server.url, id, "unknown");
  expect(await push(server.url, "k", QUEUED)).toMatchObject({ code: 202, id, isReplay: true });
  expect([gateway.bodies.length, await admin.zCard(QUEUE)]).toEqual([1, 0]);
});

test("a job that Redis refuses gets no 202, and frees its key", async ({ admin, relay, gateway, startServer }) => {
  const { url } = await startServer();
  const paused = pauseScript(relay, "onRequest", ENQUEUE_JOB);
  const pendingResponse = push(url, "k", QUEUED);
  const decide = await paused;
  await admin.configSet("maxmemory", "1");
  decide("pass");
  expect(await pendingResponse).toMatchObject({ code: 503, message: expect.stringContaining("sent nothing") });

  await admin.configSet("maxmemory", "0");
  const { id, ...response } = await push(url, "k", QUEUED);
  expect(response).toMatchObject({ code: 202, isReplay: false });
  await waitForStatus(url, id, "sent");
  expect(gateway.bodies).toHaveLength(1);
});

test("replicas that were idle send each job of a dead process once", async ({ redis, admin, gateway, startServer }) => {
  await Promise.all([1, 2, 3].map(() => startServer({ store: redis.store })));
  const store = await openStore(redis);
  const ids = Array.from({ length: 150 }, (_, index) => `job-${index}`);
  await Promise.all(ids.map((id) => enqueueOrphan(store, id, { id })));
  await vi.waitFor(async () => expect(await admin.keys("*:job:*")).toEqual([]), TIMEOUT_MS);
  expect(gateway.bodies.map(({ id }) => id).sort()).toEqual(ids.sort());
});

test("a job is still sent after its key has expired, with its integers exact", async ({
  redis,
  admin,
  host,
  startServer,
}) => {
  await enqueueOrphan(await openStore(redis), "old", { account: 9007199254740993n });
  await advanceStoreClock(admin, 2 * DAY_MS);
  const chunks = [];
  const sinkUrl = await host((request, response) =>
    request.on("data", (chunk) => chunks.push(chunk)).on("end", () => response.end()),
  );
  await waitForStatus((await startServer({ sinkUrl })).url, "old", "sent");
  expect(chunks.join("")).toBe('{"account":9007199254740993}');
});

test("a crash while a job is being recovered leaves it for the next start", async ({
  redis,
  relay,
  gateway,
  startServer,
}) => {
  await enqueueOrphan(await openStore(redis), "orphan");
  const paused = pauseScript(relay, "onReply", LOAD_JOB);
  const crashed = await startServer();
  await paused;
  await crashed.stop();
  await waitForStatus((await startServer()).url, "orphan", "sent");
  expect(gateway.bodies).toHaveLength(1);
});

test("a holder that was taken for dead still stores its result", async ({ redis, admin, startServer, gateway }) => {
  const store = await openStore(redis);
  const attempt = { job: await enqueueOrphan(store, "slow"), token: "holder" };
  expect(await store.queue.beginJob(attempt)).toBe(true);
  // Closing the store ends the renewals of the lease.
  await store.close();
  await advanceStoreClock(admin, JOB_LEASE_MS);
  const { url } = await startServer();
  await waitForStatus(url, "slow", "unknown");

  const { queue } = await openStore(redis);
  expect(await queue.beginJob({ ...attempt, token: "other" })).toBe(false);
  await queue.finishJob(attempt, "sent", DAY_MS);
  expect([await statsOf(url, "slow"), gateway.bodies]).toEqual(["sent", []]);
});

test("a begin that arrives after its attempt was requeued is rejected", async ({ redis }) => {
  const store = await openStore(redis);
  const job = await enqueueOrphan(store, "delayed");
  await store.queue.requeueJob({ job, token: "first" }, 0);
  expect(await store.queue.beginJob({ job, token: "first" })).toBe(false);
  expect(await store.queue.beginJob({ job: { ...job, attemptCount: 1 }, token: "second" })).toBe(true);
});

test("a draining server leaves the jobs that it has not begun to the next start", async ({
  redis,
  relay,
  gateway,
  startServer,
}) => {
  await enqueueOrphan(await openStore(redis), "orphan");
  const paused = pauseScript(relay, "onReply", LOAD_JOB);
  const stopping = await startServer();
  const decide = await paused;
  const drained = stopping.drain();
  decide("pass");
  expect([await drained, gateway.bodies]).toEqual(["finished", []]);
  await waitForStatus((await startServer()).url, "orphan", "sent");
  expect(gateway.bodies).toHaveLength(1);
});
