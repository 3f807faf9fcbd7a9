import { once } from "node:events";
import { createServer } from "node:http";
import { createServer as createTcpServer } from "node:net";
import { expect, onTestFinished, vi } from "vitest";
import { freePort } from "../testing/ports.ts";
import { push, QUEUED, statsOf } from "../testing/push-calls.ts";
import { advanceStoreClock, pauseScript, TIMEOUT_MS, test, waitForStatus } from "../testing/redis-deployment.ts";
import { BEGIN_JOB, QUEUE, REQUEUE_JOB } from "./stores/redis-queue-scripts.ts";

const STORES = ["memory", "redis"];
const selectStore = (kind) => (kind === "memory" ? { store: "memory" } : {});
const refuseSend = (response) => response.writeHead(429).end();

test.for(STORES)(
  "a queued send in %s is retried after a 429, until it goes out",
  async (kind, { gateway, startServer }) => {
    gateway.respond = (response) => (gateway.bodies.length < 3 ? refuseSend(response) : response.end());
    const { url } = await startServer(selectStore(kind));
    await waitForStatus(url, (await push(url, "k", QUEUED)).id, "sent");
    expect(gateway.bodies).toEqual([QUEUED, QUEUED, QUEUED]);
  },
);

test.for([
  [400, "failed"],
  [500, "unknown"],
])(
  "a queued send on Redis that gets %i is %s, and leaves the queue",
  async ([status, expected], { admin, gateway, startServer }) => {
    gateway.respond = (response) => response.writeHead(status).end();
    const { url } = await startServer();
    await waitForStatus(url, (await push(url, "k", QUEUED)).id, expected);
    expect([gateway.bodies.length, await admin.zCard(QUEUE)]).toEqual([1, 0]);
  },
);

test("a queued send that is still refused after a key's lifetime is failed", async ({
  admin,
  gateway,
  startServer,
}) => {
  gateway.respond = refuseSend;
  const { url } = await startServer();
  const { id } = await push(url, "k", QUEUED);
  await advanceStoreClock(admin, 86_400_000);
  await waitForStatus(url, id, "failed");
});

test("a queued send whose gateway is down survives a drain, and goes out after the restart", async ({
  relay,
  startServer,
}) => {
  const port = await freePort();
  const sinkUrl = `http://127.0.0.1:${port}`;
  const stopping = await startServer({ sinkUrl });
  const requeued = pauseScript(relay, "onReply", REQUEUE_JOB);
  const { id } = await push(stopping.url, "k", QUEUED);
  (await requeued)("pass");
  expect([await statsOf(stopping.url, id), await stopping.drain()]).toEqual(["queued", "finished"]);

  const handleRequest = vi.fn((_, response) => response.end());
  const gateway = createServer(handleRequest).listen(port, "127.0.0.1");
  onTestFinished(() => gateway.close().closeAllConnections());
  await waitForStatus((await startServer({ sinkUrl })).url, id, "sent");
  expect(handleRequest).toHaveBeenCalledOnce();
});

test("a queued send that is killed while it connects goes out after the restart", async ({
  gateway,
  spawnServer,
  startServer,
}) => {
  // It never answers the TLS handshake.
  const stalled = createTcpServer((socket) => socket.on("error", () => {}).resume());
  await once(stalled.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void stalled.close());
  const connected = once(stalled, "connection");
  const server = await spawnServer("", `https://127.0.0.1:${stalled.address().port}`);
  const { id } = await push(server.url, "k", QUEUED);
  await connected;
  await server.kill();

  await waitForStatus((await startServer()).url, id, "sent");
  expect(gateway.bodies).toEqual([QUEUED]);
});

test("a connection that the gateway closes while the job begins is retried", async ({ relay, host, startServer }) => {
  const handleRequest = vi.fn((_, response) => response.end());
  const gateway = createServer(handleRequest);
  const { url } = await startServer({ sinkUrl: await host(gateway) });
  const connected = once(gateway, "connection");
  const paused = pauseScript(relay, "onReply", BEGIN_JOB);
  const { id } = await push(url, "k", QUEUED);
  const [socket] = await connected;
  const decide = await paused;
  await once(socket.end(), "close");
  decide("pass");
  await waitForStatus(url, id, "sent");
  expect(handleRequest).toHaveBeenCalledOnce();
});

test.for([
  ["recovers", 20, "finished"],
  ["keeps refusing", 0, "cut-off"],
])(
  "a drain in memory waits, within its bound, for a gateway that %s",
  async ([, seconds, expected], { gateway, startServer }) => {
    gateway.respond = refuseSend;
    const server = await startServer({ store: "memory" });
    await push(server.url, "k", QUEUED);
    await vi.waitUntil(() => gateway.bodies.length > 0, TIMEOUT_MS);
    const acceptSend = vi.fn((response) => response.end());
    if (expected === "finished") gateway.respond = acceptSend;
    expect(await server.drain(seconds)).toBe(expected);
    expect(acceptSend).toHaveBeenCalledTimes(expected === "finished" ? 1 : 0);
  },
);
