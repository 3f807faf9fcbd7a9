import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import autocannon from "autocannon";
import { BIN, BODY, HEADERS, here, PATH, row, times, withServer } from "./measure.ts";

const REFERENCE = `${BIN} serve --controls --rate-limit 100000000/60`;

/** Requests per second of the server's own CPU time, since on two cores the load generator would be the limit. */
async function load({ url, usage }, amount, keyOf = randomUUID, connections = 32) {
  const before = await usage();
  const setupRequest = (request) => {
    const key = keyOf();
    // Each key has a body of its own.
    return { ...request, headers: { ...HEADERS, "idempotency-key": key }, body: BODY.replace("user-1", key) };
  };
  const result = await autocannon({
    url,
    amount,
    connections,
    sampleInt: 50,
    requests: [{ method: "POST", path: PATH, setupRequest }],
  });
  if (result.non2xx + result.errors > 0) throw new Error(`${result.non2xx + result.errors} requests to ${url} failed`);
  return amount / (((await usage()).cpuMs - before.cpuMs) / 1000);
}

const CORE = here("peers/node-idempotency.js");

/** express-idempotency searches a list of its keys, so it gets fewer of them, which is in its favour. */
const PEERS = [
  { name: "@node-idempotency/core on Fastify", command: CORE, goal: 1.2 },
  { name: "the same, batched as the reference server is", command: `${CORE} together` },
  { name: "the same as it ships, from one connection", command: CORE, connections: 1, amount: 10_000 },
  { name: "express-idempotency", command: here("peers/express-idempotency.js"), amount: 4000, goal: 4 },
  { name: "node:http with no idempotency", command: here("peers/bare.js") },
];

/** One start of a server: a warm-up, and then its two rates. */
const ratesOf = ({ command, amount = 30_000, connections }) =>
  withServer(command, async (server) => {
    const keys = [];
    let next = 0;
    const usedKey = () => keys[next++ % 1000];
    await load(server, amount / 2, () => keys[keys.push(randomUUID()) - 1]);
    await load(server, amount / 4, usedKey);
    return {
      replays: await load(server, amount, usedKey, connections),
      "new keys": await load(server, amount, randomUUID, connections),
    };
  });

export async function throughput() {
  const rounds = [];
  for (let round = 0; round < 5; round++) {
    const ours = await ratesOf({ command: REFERENCE });
    const pairs = [];
    for (const peer of PEERS) {
      pairs.push([peer.connections ? await ratesOf({ ...peer, command: REFERENCE }) : ours, await ratesOf(peer)]);
    }
    rounds.push(pairs);
  }
  for (const [at, { name, goal }] of PEERS.entries()) {
    for (const kind of ["new keys", "replays"]) {
      const ratios = rounds.map((pairs) => pairs[at][0][kind] / pairs[at][1][kind]);
      const seen = `${times(Math.min(...ratios))} to ${times(Math.max(...ratios))} ${name}`;
      row(`Reference server, ${kind}`, seen, goal && `at least ${goal}x in each round`, Math.min(...ratios) >= goal);
    }
  }
}

export async function million() {
  await withServer(REFERENCE, async (server) => {
    const memory = () => server.usage({ afterGc: true });
    const empty = await memory();
    await load(server, 50_000);
    const early = await load(server, 100_000);
    await load(server, 800_000);
    const late = await load(server, 100_000);
    const full = await memory();
    await fetch(`${server.url}/test/clock`, { method: "POST", body: '{"advanceSeconds":86401}' });
    await memory().then(() => sleep(2000));
    const after = await memory();

    const [bytes, left] = [
      (full.rss - empty.rss) / 1_050_000,
      (after.heapUsed - empty.heapUsed) / (full.heapUsed - empty.heapUsed),
    ];
    const megabytes = ({ rss }) => `${Math.round(rss / 2 ** 20)} MB`;
    row(
      "Reference server, 1 million live keys",
      `${times(late / early)} its speed at 100,000`,
      "at least 0.8x",
      late >= 0.8 * early,
    );
    row(
      "Reference server, 1 million live keys",
      `${Math.round(bytes)} bytes of resident memory a key`,
      "under 1 KB",
      bytes < 1000,
    );
    row(
      "Reference server, after they expire",
      `${(100 * left).toFixed(1)}% of their heap is left; resident ${megabytes(full)}, then ${megabytes(after)}`,
      "memory returns",
      left < 0.05,
    );
  });
}
