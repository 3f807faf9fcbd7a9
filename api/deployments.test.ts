import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { json } from "node:stream/consumers";
import { expect, vi } from "vitest";
import { DEMO_APPS } from "../reference-server/apps.ts";
import { ONCEPROOF, test } from "../testing/machine.ts";
import { freePort } from "../testing/ports.ts";
import { findingsOf, having, ruleOf } from "../testing/targets.ts";
import { run } from "./run.ts";
import { serve } from "./serve.ts";

const urls = (count) => Promise.all(Array.from({ length: count }, async () => `http://127.0.0.1:${await freePort()}`));
const SERVE = `exec ${ONCEPROOF} serve`;
const isAlive = (pid) => existsSync(`/proc/${pid}`) && !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8"));

test.concurrent("three replicas on one Redis pass every rule", async ({ startRedis }) => {
  const report = await run({
    config: {
      url: await urls(3),
      start: `${SERVE} --controls --store ${(await startRedis()).store} --rate-limit 700/5`,
      apps: DEMO_APPS,
      sink: "auto",
      restart: true,
      clock: { url: "/test/clock" },
      rateLimit: { requests: 700, seconds: 5 },
      audiences: {
        segment: { included_segments: ["qa"] },
        tag: { filters: [{ field: "tag", key: "qa", value: "1" }] },
      },
    },
  });
  expect([report.verdict, ...findingsOf(report), ...having(report, "untested")]).toEqual(["pass"]);
  expect(having(report, "not-applicable")).toEqual([
    "send.required",
    "send.failed",
    "carrier.query",
    "carrier.path",
    "body.numbers",
    "flight.overtaken",
    "scope.token",
    "scope.endpoint",
    "scope.event",
    "recovery.outage",
    "forward.stable",
  ]);
});

test.concurrent("three replicas on separate stores fail durable.replicas, and no other rule", async () => {
  expect(having(await run({ config: { url: await urls(3), start: SERVE } }), "fail")).toEqual(["durable.replicas"]);
});

test.concurrent("the in-memory server fails durable.restart, and no other rule", async () => {
  expect(having(await run({ config: { start: SERVE, restart: true } }), "fail")).toEqual(["durable.restart"]);
});

test.concurrent.for([
  ["local-lock", "durable.replicas"],
  ["local-store", "durable.restart"],
])("%s fails %s", async ([fault, rule], { startRedis }) => {
  const start = `${SERVE} --store ${(await startRedis()).store} --fault ${fault}`;
  const report = await run({ config: { url: await urls(2), start, sink: "auto", restart: true }, only: [rule] });
  expect(having(report, "fail")).toEqual([rule]);
});

test.concurrent("a restart command counts only if the target is seen down", async ({ start, file, folder }) => {
  const { url } = await start(`while :; do ${ONCEPROOF} serve & echo $! > server.pid; wait; sleep 1; done`);
  const statusWith = async (command) => {
    const config = file("config.json", { url, restart: { run: command } });
    return ruleOf(await run({ config, only: ["durable.restart"] }), "durable.restart");
  };
  expect(await statusWith("true")).toMatchObject({
    status: "untested",
    reason: expect.stringContaining("never seen down"),
  });
  expect(await statusWith(`kill -9 $(cat ${folder}/server.pid)`)).toMatchObject({ status: "fail" });
});

test.concurrent("a start command that dies is shown with its log, less the credentials", async ({ cli, file }) => {
  const config = file("config.json", {
    start: "echo cannot find module with hunter2-key >&2; exit 3",
    apps: [{ id: "a", key: "hunter2-key" }],
  });
  const { code, stderr } = await cli(["run", "--config", config]);
  expect([code, stderr]).toEqual([
    2,
    expect.stringMatching(/exited with code 3[\s\S]*cannot find module with \$\{ONCEPROOF_APP_KEY\}/),
  ]);
});

test.concurrent.for(["its end", "SIGINT", "SIGTERM"])(
  "a started target and its children are stopped at %s",
  async (how, { cli, file, folder }) => {
    const start = `trap "" TERM; sleep 300 & echo $! $$ > pids; ${ONCEPROOF} serve`;
    const config = file("config.json", { start, sink: how === "its end" ? undefined : "auto" });
    const onStart = (child) => {
      if (how !== "its end") child.stdout.once("data", () => child.kill(how));
    };
    await cli(["run", "--config", config], { onStart });
    const pids = readFileSync(`${folder}/pids`, "utf8").trim().split(" ");
    await vi.waitFor(() => expect(pids.filter(isAlive)).toEqual([]));
  },
);

test.concurrent("`start` refuses a port that something else has", async ({ keep }) => {
  const { url } = await keep(serve());
  await expect(run({ config: { url, start: SERVE } })).rejects.toThrow("before `start` has run");
});

test.concurrent("a `start` that ends well and leaves its server running is judged", async ({ folder, file }) => {
  const start = `${ONCEPROOF} serve > log 2>&1 & until grep -q http log; do sleep 0.05; done`;
  const report = await run({ config: file("config.json", { start }), only: ["replay.marker"] });
  expect([having(report, "pass"), readFileSync(`${folder}/log`, "utf8")]).toEqual([
    ["replay.marker"],
    expect.stringContaining("http://127.0.0.1"),
  ]);
});

test.concurrent("a clock command is given its seconds, and one that fails leaves expiry untested", async ({ keep }) => {
  const { url } = await keep(serve({ controls: true }));
  const script = `fetch("${url}/test/clock", { method: "POST", body: JSON.stringify({ advanceSeconds: +process.env.ONCEPROOF_ADVANCE_SECONDS }) })`;
  const expiry = async (command) =>
    (await run({ config: { url, clock: { run: command } }, only: ["expiry"] })).rules.filter(({ id }) =>
      id.startsWith("expiry"),
    );
  expect(await expiry(`node -e '${script}'`)).toMatchObject([{ status: "pass" }, { status: "pass" }]);
  expect((await expiry("exit 7"))[1]).toMatchObject({
    status: "untested",
    reason: "The clock command exited with code 7.",
  });
});

test.concurrent.for([
  ["a URL", undefined, "pass"],
  ["a URL", "replay-sends", "fail"],
  ["a command", undefined, "pass"],
  ["a command", "replay-sends", "fail"],
])(
  "effects from %s count the sends of a server with the fault %s",
  async ([kind, fault, status], { host, keep, folder }) => {
    const sent = [];
    const downstream = await host(async (request, response) => {
      if (request.method === "POST") {
        writeFileSync(`${folder}/sent.log`, `${sent[sent.push(JSON.stringify(await json(request))) - 1]}\n`, {
          flag: "a",
        });
      }
      response.end(JSON.stringify({ data: sent.filter((text) => text.includes(request.url.split("=")[1])) }));
    });
    const { url } = await keep(serve({ sinkUrl: downstream, fault }));
    const effects =
      kind === "a URL"
        ? { url: `${downstream}/sent?text={{marker}}`, count: "/data" }
        : { run: `grep -c "$ONCEPROOF_MARKER" ${folder}/sent.log` };
    const report = await run({ config: { url, effects }, only: ["replay.once", "key.length", "flight.wait"] });
    expect(["replay.once", "key.length", "flight.wait"].map((id) => ruleOf(report, id).status)).toEqual([
      status,
      "pass",
      "untested",
    ]);
  },
);

test.concurrent("the sink can listen on one address, be told as another, and answer as the downstream would", async ({
  host,
}) => {
  const port = await freePort();
  const answers = new Set();
  const front = await host(async (request, response) => {
    const reply = await fetch(`http://127.0.0.1:${port}`, {
      method: "POST",
      body: JSON.stringify(await json(request)),
    });
    answers.add(await reply.text());
    response.end();
  });
  const start = `test "$SINK_URL" = ${front} && ${SERVE}`;
  const report = await run({
    config: { start, sink: { listen: `127.0.0.1:${port}`, url: front, reply: { accepted: 1 } } },
    only: ["replay.once"],
  });
  expect([having(report, "pass"), [...answers]]).toEqual([["replay.once"], ['{"accepted":1}']]);
});
