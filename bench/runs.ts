import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { connect, createServer } from "node:net";
import { build } from "esbuild";
import { bundledTarget } from "../api/bundled-target.ts";
import { bundled } from "../spec/bundled.ts";
import { freePort } from "../testing/ports.ts";
import { INTERFACES } from "./interfaces.ts";
import { BIN, BODY, HEADERS, here, inTurns, PATH, row, SCRATCH, seconds, timed, times, withServer } from "./measure.ts";

const WAIT_MS = bundled.xulo.contract.inFlight.waitSeconds * 1000;

/** The median time of a run through each interface, and of a peer that takes turns with them. */
async function throughEachInterface(rounds, options, peer = () => 0) {
  const ours = Object.values(INTERFACES).map((time) => () => time("run", options));
  const [peerMs, ...medians] = await inTurns(rounds, [peer, ...ours]);
  return { peerMs, ours: Object.keys(INTERFACES).map((how, at) => [how, medians[at]]) };
}

export async function full() {
  for (const [how, ms] of (await throughEachInterface(3, { complete: true })).ours) {
    row(`Full run (${how})`, `${times(ms / WAIT_MS)} the wait (${seconds(ms)})`, "at most 1.1x", ms <= 1.1 * WAIT_MS);
  }
  const apps = [{ key: "demo-key-a" }, { key: "demo-key-b" }];
  const config = { contract: "generic", start: `exec node ${BIN} serve --contract generic`, sink: "auto", apps };
  writeFileSync(`${SCRATCH}/generic.json`, JSON.stringify(config));
  const [ms] = await inTurns(3, [() => timed([BIN, "run", "--config", "generic.json", "--complete"])]);
  row("Full `generic` run on a started target (CLI)", seconds(ms), "at most 7 s", ms <= 7000);
}

export async function urlOnly() {
  await withServer(`${BIN} serve --rate-limit 100000/60`, async ({ url }) => {
    await timed([BIN, "run", url]);
    const { requests } = JSON.parse(readFileSync(`${SCRATCH}/reports/latest/report.json`, "utf8"));
    const header = Object.entries({ ...HEADERS, "idempotency-key": "{{$guid}}" }).map(([key, value]) => ({
      key,
      value,
    }));
    const event = [{ listen: "test", script: { exec: ['pm.test("sent", () => pm.response.to.have.status(200));'] } }];
    const item = Array(requests).fill({
      event,
      request: { method: "POST", url: url + PATH, header, body: { mode: "raw", raw: BODY } },
    });
    writeFileSync(`${SCRATCH}/collection.json`, JSON.stringify({ info: { name: "bench" }, item }));

    const peer = () => timed([here("node_modules/newman/bin/newman.js"), "run", "collection.json"]);
    const { peerMs: newman, ours } = await throughEachInterface(7, { url }, peer);
    for (const [how, ms] of ours) {
      row(
        `URL-only run, ${requests} requests (${how})`,
        `${times(newman / ms)} sooner than newman (${seconds(ms)} against ${seconds(newman)})`,
        "at least 10x",
        newman >= 10 * ms,
      );
    }
  });
}

/** Delays each direction of a connection, and its opening by one round trip as a real handshake would. */
async function slowLink(url, oneWayMs) {
  const server = createServer((near) => {
    const far = connect(new URL(url).port, "127.0.0.1").setNoDelay();
    const openAt = performance.now() + 2 * oneWayMs;
    for (const [from, to] of [
      [near.setNoDelay(), far],
      [far, near],
    ]) {
      let passed = Promise.resolve();
      const later = (act) => {
        const dueAt = Math.max(performance.now(), openAt) + oneWayMs;
        passed = passed
          .then(
            () =>
              new Promise((resolve) =>
                dueAt > performance.now() ? setTimeout(resolve, dueAt - performance.now()) : resolve(),
              ),
          )
          .then(act);
      };
      from
        .on("data", (chunk) => later(() => to.write(chunk)))
        .on("close", () => later(() => to.destroy()))
        .on("error", () => {});
    }
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  return `http://127.0.0.1:${server.address().port}`;
}

export async function latency() {
  const SINK_URL = `http://127.0.0.1:${await freePort()}`;
  const rateLimit = { requests: 600, seconds: 60 };
  const once = () =>
    withServer(
      `${BIN} serve --controls --rate-limit 600/60`,
      async ({ url }) => {
        writeFileSync(
          `${SCRATCH}/slow.json`,
          JSON.stringify({ ...bundledTarget({}).config, url: await slowLink(url, 50), sink: SINK_URL, rateLimit }),
        );
        return timed([BIN, "run", "--config", "slow.json", "--complete"]);
      },
      { SINK_URL },
    );
  const [ms] = await inTurns(3, [once]);
  row(
    "Full run, 100 ms added to each round trip",
    `${times(ms / WAIT_MS)} the wait (${seconds(ms)})`,
    "at most 2x",
    ms <= 2 * WAIT_MS,
  );
}

export async function startup() {
  const [node, help, rules] = await inTurns(
    31,
    [
      ["-e", "0"],
      [BIN, "--help"],
      [BIN, "rules"],
    ].map((args) => () => timed(args)),
  );
  for (const [what, ms] of Object.entries({ "--help": help, rules })) {
    row(
      `\`${what}\``,
      `${times(ms / node)} \`node -e 0\` (${Math.round(ms)} ms against ${Math.round(node)} ms)`,
      "at most 2x",
      ms <= 2 * node,
    );
  }
}

/** What the command line's copy of zod saves, measured on the modules that hold the schemas of a config and a contract. */
export async function copy() {
  const contents = 'import "./runner/config/schema.ts"; import "./spec/contract.ts";';
  const loading = async (name, external) => {
    const outfile = `${SCRATCH}/${name}.mjs`;
    await build({
      stdin: { contents, resolveDir: here("..") },
      outfile,
      bundle: true,
      format: "esm",
      platform: "node",
      external,
    });
    return () => timed([outfile]);
  };
  const [copied, installed] = await inTurns(31, [await loading("copied", []), await loading("installed", ["zod"])]);
  row(
    "Loading the schemas with a copy of zod",
    `${Math.round(installed - copied)} ms sooner than with the installed one`,
  );
}

export async function client() {
  const [ms] = await inTurns(3, [() => timed([BIN, "client", "--complete"])]);
  row("`client`, on the reference client", seconds(ms), "under 15 s", ms < 15_000);
}
