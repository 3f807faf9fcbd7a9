import { readFileSync } from "node:fs";
import { expect } from "vitest";
import { run } from "../../api/run.ts";
import { serve } from "../../api/serve.ts";
import { faults } from "../../reference-server/faults/all.ts";
import { json, Refusal } from "../../reference-server/http.ts";
import { specUnder } from "../../runner/config/contract.ts";
import { bundled } from "../../spec/bundled.ts";
import { catalogue } from "../../spec/rules/catalogue.ts";
import { ONCEPROOF, test } from "../../testing/machine.ts";
import { findingsOf, having, ruleOf, runReplaced, SHORT_WAIT } from "../../testing/targets.ts";

const faulty = (name) => faults.find((fault) => fault.name === name).replace;
const REQUEST = {
  path: "/orders",
  body: { reference: "{{marker}}", amount: 100, items: ["a", "b"], meta: { x: 1, y: 2 } },
};
const documentOf = (terms) => ({
  openapi: "3.1.0",
  "x-idempotency": {
    name: "mine",
    request: REQUEST,
    key: { header: "Request-Id" },
    scope: { app: "separate" },
    ...terms,
  },
});
const KINDS = {
  "409 and the resource's id": {
    replay: { kind: "conflict", id: "/id", reply: { status: 409, body: { reason: "exists" } } },
    otherBody: "replay",
  },
  "201 and then 200": { replay: { kind: "current", reply: { status: 200 } }, inFlight: { reply: { status: 409 } } },
};

test.concurrent.for(Object.entries(KINDS))(
  "an API that answers %s needs a contract and no code",
  async ([, terms], { file, start }) => {
    const contract = file("api.json", documentOf(terms));
    const own = await runReplaced(undefined, { contract });
    expect([own.verdict, ...findingsOf(own)]).toEqual(["pass"]);

    const { url } = await start(`${ONCEPROOF} serve --contract generic`);
    const other = await run({
      url,
      config: { contract, override: { key: { header: "Idempotency-Key" } } },
      only: ["replay"],
    });
    expect(having(other, "fail")).toEqual(["replay.response"]);
  },
);

test.concurrent.for(Object.entries(KINDS))(
  "an API that answers %s passes as generic, and --suggest says so",
  async ([, terms], { file, cli, folder }) => {
    const served = file("api.json", documentOf({ ...terms, key: { header: "Idempotency-Key" } }));
    const config = {
      start: `${ONCEPROOF} serve --contract ${served}`,
      sink: "auto",
      apps: [{ key: "demo-key-a" }, { key: "demo-key-b" }],
    };
    const first = await cli([
      "run",
      "--config",
      file("generic.json", { ...config, contract: "generic" }),
      "--suggest",
      "seen.yaml",
      "--complete",
    ]);
    expect(first.code, first.output).toBe(0);
    const suggested = readFileSync(`${folder}/seen.yaml`, "utf8");
    expect(suggested).toContain(`kind: ${terms.replay.kind}`);
    expect(suggested).not.toContain("demo-key");

    const second = await cli([
      "run",
      "--config",
      file("mine.json", { ...config, contract: "seen.yaml" }),
      "--complete",
    ]);
    expect(second.code, second.output).toBe(0);
    expect((await cli(["run", "--config", "generic.json", "--suggest", "seen.yaml"])).stderr).toContain(
      "never overwritten",
    );
  },
);

test.concurrent.for([
  ["no-claim", "flight.wait"],
  ["check-then-set", "flight.race"],
  ["replay-sends", "replay.once"],
  ["hang-up-leaves-claim", "flight.lost-response"],
  ["hang-up-frees-key", "flight.lost-response"],
  ["one-key-space", "scope.app"],
])("under generic, %s fails the must %s", async ([name, rule]) => {
  expect(having(await runReplaced(faulty(name), { contract: "generic" }), "fail", "must")).toContain(rule);
});

test.concurrent.for([
  ["ietf", "hang-up-frees-key", "flight.lost-response"],
  ["generic", "other-body-erases", "body.different"],
])("under %s, the second send of %s fails replay.once, though only a should saw it", async ([contract, name, rule]) => {
  const report = await runReplaced(
    faulty(name),
    { contract, override: { levels: { replay: "should" } } },
    { only: [rule] },
  );
  expect([report.verdict, ...having(report, "fail", "must")]).toEqual(["fail", "replay.once"]);
  expect(ruleOf(report, "replay.once").advice).toEqual({ ...ruleOf(report, rule).advice, cost: expect.any(String) });
});

test.concurrent.for([
  [{ retention: { seconds: 60, bound: "exact" } }, "expiry.freed", "must"],
  [{ retention: { seconds: 60, bound: "exact" }, levels: { expiry: "should" } }, "expiry.kept", "should"],
  [{ otherBody: { status: 422 } }, "body.different", "must"],
  [{ key: { header: "Request-Id" } }, "key.case", "should"],
  [{ otherBody: null }, "body.different", "should"],
])("under the override %j, %s is a %s", ([override, id, level]) => {
  expect(catalogue(specUnder({ override }, bundled.generic)).find((rule) => rule.id === id).level).toBe(level);
});

test.concurrent("a server that checks ACP's own schemas on both paths passes", async () => {
  const strict = () => ({
    validate({ request, body }) {
      const isValid =
        request.url === "/checkout_sessions"
          ? body.line_items && body.currency && body.capabilities && !body.allowance
          : body.allowance && typeof body.payment_method?.virtual === "boolean";
      if (!isValid) throw new Refusal({ status: 400, text: "Invalid." });
    },
  });
  // A checkout session makes no call downstream.
  const quiet = (clean) => ({
    ...strict(),
    gateway: async (body, forwardedKey) => body.line_items || clean.gateway(body, forwardedKey),
  });
  const leaky = (clean) => ({ ...quiet(clean), scope: ({ app }, key) => app.id + key, fingerprint: () => "any" });
  const [report, faulty] = await Promise.all([
    runReplaced(quiet, { contract: "acp" }),
    runReplaced(leaky, { contract: "acp" }, { only: ["scope.endpoint"] }),
  ]);
  expect([report.verdict, ...findingsOf(report)]).toEqual(["pass"]);
  expect(having(faulty, "fail")).toEqual(["scope.endpoint"]);
});

test.concurrent("integers past 2^53 are tried only where the schema has them", async ({ file }) => {
  const schema = (amount) => ({ type: "object", properties: { amount } });
  const openapi = (name, amount) =>
    file(name, {
      openapi: "3.1.0",
      paths: { "/orders": { post: { requestBody: { content: { "application/json": { schema: schema(amount) } } } } } },
    });
  const statusWith = async (config) =>
    ruleOf(
      await runReplaced(
        faulty("big-integers-rounded"),
        { contract: "generic", sink: undefined, ...config },
        { only: ["body.different"] },
      ),
      "body.different",
    ).status;
  expect(await statusWith({})).toBe("pass");
  expect(await statusWith({ openapi: openapi("small.json", { type: "integer", format: "int64", maximum: 1e6 }) })).toBe(
    "pass",
  );
  expect(await statusWith({ openapi: openapi("big.json", { type: "integer", format: "int64" }) })).toBe("fail");
});

test.concurrent("what a contract leaves unstated is only noted", async () => {
  const report = await runReplaced(faulty("raw-bytes"), { contract: "ietf" });
  expect([report.verdict, ruleOf(report, "body.field-order").status, ...findingsOf(report)]).toEqual([
    "pass",
    "not-applicable",
  ]);
  expect(report.notes.join()).toMatch(/body.field-order: the contract is silent here.*422/);
});

test.concurrent("an expired key may be refused for a stated time", async () => {
  const override = {
    ...SHORT_WAIT,
    retention: { refusal: { seconds: 7 * 86_400, reply: { status: 410, text: "Expired." } } },
  };
  const forgetting = ({ terms }) => ({ terms: { ...terms, keepMs: terms.lifetimeMs } });
  const runs = [undefined, forgetting].map((replace) =>
    runReplaced(replace, { contract: "payouts", override, sink: undefined }, { only: ["expiry"] }),
  );
  expect((await Promise.all(runs)).map((report) => ruleOf(report, "expiry.freed").status)).toEqual(["pass", "fail"]);
});

const uniqueReferences = (clean) => {
  const used = new Set();
  const send = (parts, call) => {
    if (used.has(call.body.reference)) return Promise.resolve(json(409, { error: `${call.body.reference} exists` }));
    used.add(call.body.reference);
    return clean.api.send(parts, call);
  };
  return { api: { send } };
};

test.concurrent("under `unique`, a constraint that hides a broken key is found, and a sound key passes", async () => {
  const config = { contract: "generic", request: { ...REQUEST, unique: true } };
  const sound = await runReplaced(uniqueReferences, config);
  expect([sound.verdict, ...findingsOf(sound)]).toEqual(["pass"]);
  const broken = await runReplaced(
    (...given) => ({ ...uniqueReferences(...given), ...faulty("check-then-set")(...given) }),
    config,
  );
  expect(findingsOf(broken).join()).toMatch(/flight.race.*only the API's own constraint/);
});

test.concurrent("a target that refuses every change as invalid leaves body.different untested", async () => {
  const strict = () => ({
    validate({ body: { reference, ...rest } }) {
      const isTemplate =
        /^[a-z0-9]{16}$/.test(reference) &&
        JSON.stringify(rest, (_, v) => (typeof v === "bigint" ? 0 : v)) === '{"amount":100}';
      if (!isTemplate) throw new Refusal({ status: 400, text: "Invalid." });
    },
  });
  const config = {
    contract: "generic",
    sink: undefined,
    request: { path: "/orders", body: { reference: "{{marker}}", amount: 100 } },
  };
  expect(ruleOf(await runReplaced(strict, config, { only: ["body"] }), "body.different")).toMatchObject({
    status: "untested",
    reason: expect.stringContaining("request.vary"),
  });
});

test.concurrent("a key in a nested body field, a UUID format and a query need no code either", async ({
  file,
  keep,
}) => {
  const terms = {
    key: { field: "/meta/key", format: "uuid" },
    replay: { kind: "same" },
    otherBody: { status: 400 },
    scope: { endpoint: "private" },
  };
  const contract = file("api.json", documentOf({ ...terms, request: { ...REQUEST, path: "/orders?store=7" } }));
  const report = await run({ url: (await keep(serve({ contract }))).url, contract });
  expect(findingsOf(report)).toEqual([]);
  expect(having(report, "pass")).toEqual(
    expect.arrayContaining(["carrier.body", "scope.endpoint", "key.distinct", "body.different"]),
  );
});

test.concurrent("--thorough shrinks a sequence that disagrees with the model", async () => {
  const forgetsOnRefusal = await runReplaced(
    faulty("other-body-erases"),
    { sink: undefined, rateLimit: { requests: 5000, seconds: 1 } },
    { thorough: true, only: ["replay.response"], seed: 5 },
  );
  const { findings } = ruleOf(forgetsOnRefusal, "replay.response").scenarios.find(({ title }) =>
    title.includes("model"),
  );
  expect(findings[0].expected).toMatch(/^app \d, key \d, body \d: /);
});
