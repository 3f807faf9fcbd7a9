import { once } from "node:events";
import { chmodSync, existsSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { networkInterfaces } from "node:os";
import { expect, vi } from "vitest";
import { test as base, ONCEPROOF } from "../../testing/machine.ts";
import { freePort } from "../../testing/ports.ts";
import { PortGuardedClient } from "./port-guard.ts";
import { listListeners, listListenersFromLsof, selectReceivingListeners } from "./port-listeners.ts";
import { launch } from "./process.ts";
import { listProcesses, listProcessesFromPs, selectCommandProcesses } from "./process-table.ts";
import { StartedTarget } from "./started.ts";

const WAIT_TIMEOUT_MS = 90_000;
const NODE = `"${process.execPath}"`;
const SERVER = `const server = require("http").createServer((request, response) => {
  if (request.url === "/close") server.close(), setTimeout(() => {}, 60000);
  response.end("started");
}).listen(process.env.PORT, process.env.HOST);
setTimeout(process.exit, 60000).unref();`;
const SLOW_START = "echo $PORT > port.$$; mv port.$$ port; sleep 60";
const CONFLICT = new RegExp(`Another program answers at .*: process ${process.pid} \\(`);
const hasIpv6 = Object.values(networkInterfaces()).some((list) => list.some(({ address }) => address === "::1"));

const test = base.extend({
  /** Listens in this process, which no `start` has started. Returns the requests that it gets. */
  listenAsOtherProgram: ({ keep }, use) =>
    use(async (port, host = "127.0.0.1") => {
      const requests = [];
      const server = createServer((request, response) => response.end(String(requests.push(request.url))));
      await once(server.listen(Number(port), host), "listening");
      await keep({ stop: () => server.close().closeAllConnections() });
      return requests;
    }),
  /** Resolves once `SLOW_START` runs. */
  readPort: ({ folder }, use) =>
    use(async () => {
      await vi.waitUntil(() => existsSync(`${folder}/port`), WAIT_TIMEOUT_MS);
      return readFileSync(`${folder}/port`, "utf8").trim();
    }),
  createTarget: ({ keep, folder, file }, use) =>
    use(async (command, host = "127.0.0.1") => {
      file("server.cjs", SERVER);
      return keep(new StartedTarget(command, `http://${host}:${await freePort()}`, folder, {}));
    }),
});

const newUrl = async () => `http://127.0.0.1:${await freePort()}`;
const SLOW_RESTART = `if [ -e started ]; then ${SLOW_START}; fi; : > started; exec ${ONCEPROOF} serve`;

test.concurrent.for([
  ["a fixed port during a slow start", async () => ({ url: await newUrl(), start: SLOW_START })],
  ["a picked port during a slow start", () => ({ start: SLOW_START })],
  ["the port during a restart", () => ({ start: SLOW_RESTART, restart: true }), "durable.restart,expiry,limit"],
  ["the port after a crash fault", () => ({ start: SLOW_RESTART, restart: true, sink: "auto" }), "recovery.crash"],
  [
    "the port of one replica",
    async () => {
      const url = [await newUrl(), await newUrl()];
      return { url, start: `if [ $PORT = ${new URL(url[1]).port} ]; then ${SLOW_START}; fi; ${ONCEPROOF} serve` };
    },
  ],
])(
  "another program that takes %s gets no request, and the exit code is 2",
  async ([, createConfig, rules = "replay"], { cli, file, readPort, listenAsOtherProgram }) => {
    const running = cli(["run", "--config", file("config.json", await createConfig()), "--only", rules]);
    const requests = await listenAsOtherProgram(await readPort());
    const { code, stderr } = await running;
    expect([code, stderr, requests]).toEqual([2, expect.stringMatching(CONFLICT), []]);
  },
);

test.concurrent.for([
  ["0.0.0.0", "127.0.0.1"],
  ["0.0.0.0", "localhost"],
  ...(hasIpv6
    ? [
        ["::", "127.0.0.1"],
        ["::", "[::1]"],
        ["::1", "[::1]"],
        ["::ffff:127.0.0.1", "127.0.0.1"],
      ]
    : []),
])(
  "another program on %s is refused for a url on %s",
  async ([boundAddress, host], { createTarget, readPort, listenAsOtherProgram }) => {
    const starting = (await createTarget(SLOW_START, host)).start().catch((error) => error.message);
    await listenAsOtherProgram(await readPort(), boundAddress);
    expect(await starting).toMatch(CONFLICT);
  },
);

test.concurrent("a target that closes its socket and keeps running is not replaced unnoticed", async ({
  createTarget,
  listenAsOtherProgram,
}) => {
  const target = await createTarget(`${NODE} server.cjs`);
  await target.start();
  const client = Object.assign(new PortGuardedClient(), { guardedTargets: [target] });
  const request = { method: "GET", url: `${target.url}/close`, headers: {}, isFresh: true, timeoutMs: WAIT_TIMEOUT_MS };
  await client.send(request);
  const requests = await listenAsOtherProgram(new URL(target.url).port);
  await expect(client.send(request)).rejects.toThrow(CONFLICT);
  await expect(target.revive()).rejects.toThrow(CONFLICT);
  expect(requests).toEqual([]);
});

test.concurrent.for([
  ["runs in the background", `(sleep 0.5; ${NODE} server.cjs) > log 2>&1 &`],
  ["clears its environment", `env -i PORT=$PORT ${NODE} server.cjs`],
  ["daemonizes", `setsid -f sh -c 'sleep 0.5; exec ${NODE} server.cjs' > log 2>&1`],
])("a target that %s is accepted, and stopped", async ([, command], { expect, createTarget, needs }) => {
  needs("setsid");
  const target = await createTarget(command);
  await target.start();
  expect([await (await fetch(target.url)).text(), target.death(), await target.revive()]).toEqual([
    "started",
    undefined,
    false,
  ]);
  await target.stop();
  await expect.poll(() => listListeners(Number(new URL(target.url).port))).toEqual([]);
});

test.concurrent("a daemon without our environment is accepted", async ({ createTarget, folder, keep, needs }) => {
  needs("setsid");
  const daemon = `sh -c 'echo $$ > pid; exec ${NODE} server.cjs'`;
  const target = await createTarget(`setsid -f env -i PORT=$PORT ${daemon}; sleep 60`);
  await target.start();
  await keep({ stop: () => process.kill(Number(readFileSync(`${folder}/pid`, "utf8"))) });
  expect(await (await fetch(target.url)).text()).toBe("started");
});

test.concurrent.skipIf(!hasIpv6)(
  "another program on the same port of another address is no conflict",
  async ({ createTarget, listenAsOtherProgram }) => {
    const target = await createTarget(`HOST=127.0.0.1 ${NODE} server.cjs`);
    await listenAsOtherProgram(new URL(target.url).port, "::1");
    await target.start();
    expect(await (await fetch(target.url)).text()).toBe("started");
  },
);

test.concurrent("while `start` runs `docker compose up`, a listener outside its processes is accepted", async ({
  createTarget,
  file,
  readPort,
  listenAsOtherProgram,
}) => {
  chmodSync(file("docker", `#!/bin/sh\n${SLOW_START}`), 0o755);
  const starting = (await createTarget("./docker compose up")).start();
  await listenAsOtherProgram(await readPort());
  await expect(starting).resolves.toBeUndefined();
});

test.concurrent("an accepted listener is another program after all if `start` then fails", async ({
  createTarget,
  file,
  readPort,
  listenAsOtherProgram,
}) => {
  const script = "echo $PORT > next; mv next port; until [ -e fail ]; do sleep 0.05; done; echo address in use; exit 1";
  chmodSync(file("docker", `#!/bin/sh\n${script}`), 0o755);
  const target = await createTarget("./docker compose up");
  const starting = target.start();
  await listenAsOtherProgram(await readPort());
  await starting;
  file("fail", "");
  await vi.waitUntil(() => target.death(), WAIT_TIMEOUT_MS);
  await expect(target.checkIsOwn()).rejects.toThrow(/^Another program answers .*code 1[\s\S]*address in use/);
});

test.concurrent("docker-proxy is accepted after the Docker client has exited", async ({
  createTarget,
  file,
  keep,
  readPort,
}) => {
  const target = await createTarget(SLOW_START);
  const starting = target.start();
  await keep(launch([process.execPath, file("docker-proxy", SERVER)], { env: { PORT: await readPort() } }));
  await starting;
  expect(await (await fetch(target.url)).text()).toBe("started");
});

test.concurrent("the target of another run is another program", async ({ createTarget, folder, keep, readPort }) => {
  const starting = (await createTarget(SLOW_START)).start().catch((error) => error.message);
  const other = await keep(launch([process.execPath, "server.cjs"], { folder, env: { PORT: await readPort() } }));
  expect(await starting).toContain(`process ${other.pid} (node)`);
});

test.concurrent.for(["127.0.0.1", "0.0.0.0", ...(hasIpv6 ? ["::", "::1"] : [])])(
  "lsof, which macOS uses, finds a listener on %s",
  async (address, { needs, listenAsOtherProgram }) => {
    needs("lsof");
    const port = await freePort();
    await listenAsOtherProgram(port, address);
    const listeners = await listListenersFromLsof(port);
    expect(listeners.map((listener) => [listener.address, listener.findHolder([process.pid])?.isOpen()])).toEqual([
      [address, true],
    ]);
  },
);

test.concurrent("ps, which macOS uses, finds the processes of a command", async ({
  expect,
  folder,
  keep,
  needs,
  readPort,
}) => {
  needs("ps");
  const child = await keep(launch(`sleep 60 & : > port; wait`, { folder, env: process.env }));
  await readPort();
  const describeProcesses = async (list) =>
    selectCommandProcesses(await list(), [child]).map((info) => [info.pid, info.parentPid, info.readTag()]);
  const expected = [
    [child.pid, process.pid, child.tag],
    [expect.any(Number), child.pid, child.tag],
  ];
  for (const list of [listProcesses, listProcessesFromPs]) {
    await expect
      .poll(() => describeProcesses(list), { timeout: WAIT_TIMEOUT_MS })
      .toEqual(expect.arrayContaining(expected));
  }
});

test("an exact address gets a connection before a wildcard, where the system lets both be bound", () => {
  const selectAddresses = (addresses, destination) =>
    selectReceivingListeners(
      addresses.map((address) => ({ address })),
      destination,
    ).map(({ address }) => address);
  expect(selectAddresses(["::", "0.0.0.0", "127.0.0.1"], "127.0.0.1")).toEqual(["127.0.0.1"]);
  expect(selectAddresses(["::", "0.0.0.0", "::1"], "127.0.0.1")).toEqual(["0.0.0.0"]);
  expect(selectAddresses(["0.0.0.0", "127.0.0.1"], "::1")).toEqual([]);
});
