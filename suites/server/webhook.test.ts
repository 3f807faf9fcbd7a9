import { createHmac } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { expect } from "vitest";
import { run } from "../../api/run.ts";
import { signAs } from "../../runner/http/sign.ts";
import { ONCEPROOF, ROOT, test } from "../../testing/machine.ts";
import { findingsOf, having, ruleOf, runService } from "../../testing/targets.ts";
import { claiming, queueing, receiver, SECRET, VERIFIERS } from "../../testing/webhook-receivers.ts";

const configFor = (scheme, more = {}) => ({
  contract: "webhook",
  apps: undefined,
  request: { sign: { scheme, secret: SECRET }, ...more },
});
const outcomeOf = (report) => [report.verdict, ...findingsOf(report)];
const nameByObjectAndType = (_, event) => [`${event.data.object.id} ${event.type}`];
const byObjectToo = (id, event) => [id, ...nameByObjectAndType(id, event)];

test.concurrent.for(Object.keys(VERIFIERS))("a receiver on the %s verifier passes", async (scheme) => {
  const body = { type: "order.paid", data: { object: { id: "{{marker}}", name: "Zoë ✓" } } };
  const report = await runService(receiver(claiming(), VERIFIERS[scheme]), configFor(scheme, { body }));
  expect(outcomeOf(report)).toEqual(["pass"]);
  expect(having(report, "untested")).toEqual([]);
  expect(having(report, "pass")).toContain(scheme === "stripe" ? "carrier.body" : "carrier.header");
  expect(JSON.stringify(report)).not.toMatch(/v1[=,][\w+/]{40}|sha256=\w{64}/);
});

test.concurrent.for([
  ["answers 204, also in flight", claiming({ first: 204 })],
  ["answers 202, and 200 to a duplicate", claiming({ first: [202, "taken"], duplicate: [200, "known"] })],
  ["answers 409 only in flight", claiming({ inFlight: [409, "in progress"] })],
  ["knows an event by its object and type too", claiming({ namesOf: byObjectToo })],
  ["knows an event only by its object and type", claiming({ namesOf: nameByObjectAndType })],
  ["acknowledges first", queueing(100)],
])("a receiver that %s passes", async ([, design]) => {
  expect(outcomeOf(await runService(receiver(design), configFor("stripe")))).toEqual(["pass"]);
});

test.concurrent.for([
  ["marks first", claiming({ frees: false }), "recovery.lost"],
  ["acknowledges first, and tries the work once", queueing(1), "recovery.lost"],
  ["cuts the id", claiming({ namesOf: (id) => [id.slice(0, 20)] }), "key.distinct"],
])("a receiver that %s fails", async ([, design, rule]) => {
  const report = await runService(receiver(design), configFor("stripe"));
  expect(having(report, "fail", "must")).toEqual([rule]);
});

test.concurrent("a receiver that knows an event by its signature is caught, since each attempt is signed anew", async () => {
  const design = (credit) =>
    claiming({ namesOf: (_, __, { headers }) => [headers["stripe-signature"]] })((event) => credit(event));
  const report = await runService(receiver(design), configFor("stripe"), { only: ["replay"] });
  expect(having(report, "fail", "must")).toEqual(["replay.once"]);
});

test.concurrent.for([409, 303])(
  "a %i to a finished duplicate is no acknowledgement, and fails only advice",
  async (status) => {
    const report = await runService(receiver(claiming({ duplicate: status, inFlight: 409 })), configFor("stripe"));
    expect([report.verdict, ...having(report, "fail")]).toEqual(["pass", "replay.response"]);
    expect(ruleOf(report, "replay.response").advice.cause).toContain("only a 2xx");
  },
);

test.concurrent("a duplicate that gets 500 fails only advice", async () => {
  const report = await runService(receiver(claiming({ duplicate: 500 })), configFor("stripe"));
  expect([report.verdict, ...having(report, "fail")]).toEqual(["pass", "replay.response", "flight.clean"]);
});

test.concurrent.for([
  ["moves with the clock", true, 400, 86_400, "pass"],
  ["moves with the clock, and a bad signature is a 500", true, 500, 86_400, "pass"],
  ["stays, while the clock ages its records", false, 400, 86_400, "pass"],
  ["moves with the clock, and ids are kept too briefly", true, 400, 7200, "fail"],
])("a receiver whose time %s", async ([, moves, refusal, keptSeconds, status], { host }) => {
  let ahead = 0;
  const verifier = (request) => {
    const now = Date.now() + (moves ? ahead * 1000 : 0);
    const signedAt = Number(/t=(\d+)/.exec(request.headers["stripe-signature"])[1]) * 1000;
    return signedAt < now + 300_000 && VERIFIERS.stripe(request, now);
  };
  const design = (credit) =>
    claiming({ namesOf: (id) => [`${id} ${Math.floor(ahead / keptSeconds)}`] })((event) => credit(event));
  const clock = await host(async (request, response) => {
    ahead += JSON.parse(Buffer.concat(await request.toArray())).advanceSeconds;
    response.end(new Date(Date.now() + ahead * 1000).toISOString());
  });
  const config = {
    ...configFor("stripe"),
    clock: { url: clock },
    override: { retention: { seconds: 43_200, bound: "at-least" } },
  };
  const report = await runService(receiver(design, verifier, refusal), config, { only: ["expiry", "recovery.lost"] });
  expect(["expiry.kept", "recovery.lost"].map((id) => ruleOf(report, id).status)).toEqual([status, "pass"]);
});

const SIGN_SCRIPT = `
printf 'X-Signature: '
{ printf '%s %s %s ' "$ONCEPROOF_METHOD" "/\${ONCEPROOF_URL#http://*/}" "$ONCEPROOF_KEY"; cat; } |
  openssl dgst -sha256 -hmac made-up -r | cut -d' ' -f1
echo 'X-Partner-Token: made-up-partner-token'`;

test.concurrent("a command signs the calls of any contract, and what it prints stays out of the report", async ({
  needs,
  file,
}) => {
  needs("openssl");
  const verifier = ({ method, url, body, headers }) => {
    const key = headers["idempotency-key"];
    const mac = createHmac("sha256", "made-up").update(`${method} ${url} ${key} ${body}`).digest("hex");
    return mac === headers["x-signature"] && key;
  };
  const design = claiming({ first: [200, "hello, made-up-partner-token"] });
  const request = {
    path: "/webhook?v=1",
    body: { data: { object: { id: "{{marker}} é" } } },
    sign: { run: `sh ${file("sign.sh", SIGN_SCRIPT)}` },
  };
  const report = await runService(receiver(design, verifier), { request }, { only: ["carrier", "replay.once"] });
  expect(having(report, "pass")).toEqual(["carrier.header", "replay.once"]);
  expect(JSON.stringify(report)).toContain("ONCEPROOF_X_SIGNATURE");
  expect(JSON.stringify(report)).not.toContain("made-up-partner-token");
});

test.concurrent.for([
  [{ run: "echo made-up-token" }, "must print one or more headers"],
  [{ run: "exit 3" }, "The sign command exited with code 3"],
  [{ scheme: "standard", secret: "not base64!" }, "is base64"],
  [{ scheme: "stripe", secret: "whsec_another" }, "400 bad signature"],
])("the signing %j ends the run", async ([sign, message]) => {
  await expect(runService(receiver(claiming()), { contract: "webhook", request: { sign } })).rejects.toThrow(message);
});

test("a contract's file runs no command", async ({ file }) => {
  const terms = { name: "mine", key: { header: "K" }, request: { sign: { run: "true" } } };
  const contract = file("api.json", { openapi: "3.1.0", "x-idempotency": terms });
  await expect(run({ contract })).rejects.toThrow("may not run a command");
});

test("a standard secret may have its prefix or not", () => {
  const request = { headers: { "webhook-id": "msg_1" }, body: "{}", seconds: Math.floor(Date.now() / 1000) };
  expect(signAs("standard", SECRET.slice(6), request)).toEqual(signAs("standard", SECRET, request));
});

test.concurrent("with no way to count, the run exits 2 and says how to", async ({ cli, host }) => {
  const { code, stderr } = await cli(["run", await host(receiver(claiming())()), "--contract", "webhook"]);
  expect([code, stderr]).toEqual([2, expect.stringMatching(/Set `sink`.*`effects`/)]);
});

test.concurrent("a secret that the config spells out, and that the target echoes, is in no output", async ({
  cli,
  file,
  folder,
  host,
}) => {
  const credits = [];
  const design = () =>
    claiming({ first: [200, `${SECRET} or ${SECRET.slice(6)}`] })(async (event) => credits.push(JSON.stringify(event)));
  const counter = await host(({ url }, response) =>
    response.end(`${credits.filter((one) => one.includes(url.slice(1))).length}`),
  );
  const config = {
    ...configFor("stripe"),
    url: await host(receiver(design)()),
    effects: { url: `${counter}/{{marker}}` },
  };
  const { code, output } = await cli(["run", "--config", file("c.json", config), "--out", "out"]);
  expect(code, output).toBe(0);
  const texts = readdirSync(`${folder}/out`).map((name) => readFileSync(`${folder}/out/${name}`, "utf8"));
  expect([output, ...texts].filter((text) => text.includes(SECRET.slice(6, 26)))).toEqual([]);
});

test.concurrent("`serve --contract webhook` passes", async () => {
  const config = { contract: "webhook", start: `${ONCEPROOF} serve --contract webhook`, sink: "auto" };
  expect(outcomeOf(await run({ config }))).toEqual(["pass"]);
});

test.concurrent.for([
  [409, 200, []],
  [409, 409, ["replay.response"]],
])(
  "a lease in Redis, with %i in flight and %i afterwards, passes every fault, and fails %j",
  { timeout: 180_000 },
  async ([inFlight, duplicate, failed], { startRedis }) => {
    const config = {
      ...configFor("standard"),
      start: `IN_FLIGHT=${inFlight} DUPLICATE=${duplicate} SIGNING_SECRET=${SECRET} node ${ROOT}testing/webhook-lease.js`,
      restart: true,
      sink: "auto",
      clock: "redis",
      dependencies: { REDIS_URL: (await startRedis()).store },
    };
    const report = await run({ config });
    expect([report.verdict, ...having(report, "fail")], findingsOf(report).join("\n")).toEqual(["pass", ...failed]);
    expect(having(report, "pass")).toEqual(expect.arrayContaining(["recovery.crash", "flight.overtaken"]));
  },
);
