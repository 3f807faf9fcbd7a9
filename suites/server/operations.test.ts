import { expect } from "vitest";
import { ROOT, test } from "../../testing/machine.ts";
import { post } from "../../testing/orders-service.ts";
import { OPERATIONS, SHOP, shopService, tokenScoped } from "../../testing/shop-service.ts";
import { findingsOf, having, ruleOf, runService } from "../../testing/targets.ts";

const LONG = { timeout: 180_000 };
const QUICK = { skip: ["flight", "recovery"] };
const runShop = (options, config, choices) =>
  runService(
    (sinkUrl) => shopService(sinkUrl, typeof options === "function" ? options(sinkUrl) : options),
    { ...SHOP, ...config },
    choices,
  );
const gapsOf = (report) => having(report, "untested", "must").map((name) => `${name}: ${ruleOf(report, name).reason}`);

async function runExample({ newDatabase, cli, folder }, env) {
  const config = `${ROOT}examples/payments-api/onceproof.yaml`;
  const ran = await cli(["run", "--config", config, "--out", "."], {
    env: { DATABASE_URL: await newDatabase(), ...env },
  });
  return { ...ran, report: (await import(`${folder}/report.json`, { with: { type: "json" } })).default };
}

test.concurrent(
  "a Postgres API with a log-in, a charge, a full refund and a DELETE passes",
  LONG,
  async ({ newDatabase, cli, folder }) => {
    const { report, stdout } = await runExample({ newDatabase, cli, folder });
    expect([...findingsOf(report), ...gapsOf(report)]).toEqual([]);
    expect(report.operations.map(({ name, verdict }) => `${name} ${verdict}`)).toEqual([
      "charge pass",
      "refund pass",
      "delete pass",
    ]);
    expect(stdout).toMatch(/refund, POST .*: pass\n.*pass +recovery: .*crash/s);
  },
);

test.concurrent(
  "with the key ignored on the refund alone, just that operation fails",
  LONG,
  async ({ newDatabase, cli, folder }) => {
    const { report, code, stdout } = await runExample({ newDatabase, cli, folder }, { BUG: "refund-ignores-key" });
    expect(report.operations.map(({ verdict }) => verdict)).toEqual(["pass", "fail", "pass"]);
    expect(having(report, "fail").filter((name) => !name.startsWith("refund:"))).toEqual([]);
    expect([code, stdout]).toEqual([1, expect.stringContaining("--only refund:carrier.header")]);
  },
);

test.concurrent.for([
  ["as it answers", {}],
  [
    "a moment after it answers",
    (sinkUrl) => ({ send: async (content) => void setTimeout(() => post(sinkUrl, content).catch(() => {}), 40) }),
    QUICK,
  ],
])("small ids are told apart at the sink, where each operation sends %s", LONG, async ([, options, choices]) => {
  const report = await runShop(options, {}, choices);
  expect(findingsOf(report)).toEqual([]);
  expect(having(report, "pass")).toEqual(
    expect.arrayContaining(["refund:replay.once", "delete:replay.once", "delete:scope.endpoint"]),
  );
  if (!choices) expect(gapsOf(report)).toEqual([]);
});

const PARTIAL = { refund: { ...OPERATIONS.refund, body: { amount: 10 } } };

test.concurrent("a partial refund is compared by its body, and counted by its charge", async () => {
  const report = await runShop({}, { operations: PARTIAL }, { only: ["body.different", "flight.different", "send"] });
  expect(findingsOf(report)).toEqual([]);
  expect(having(report, "pass")).toEqual(
    expect.arrayContaining(["refund:body.different", "refund:flight.different", "refund:send.distinct"]),
  );

  const loose = await runShop(
    { fingerprint: ({ path }) => path },
    { operations: PARTIAL },
    { only: ["body.different"] },
  );
  expect(having(loose, "fail")).toEqual(["refund:body.different"]);
});

test.concurrent.for([
  ["ignores the key of a DELETE", { ignoresKeyOn: "delete" }, {}, "delete:carrier.header"],
  ["ignores the key of a partial refund", { ignoresKeyOn: "refund" }, { operations: PARTIAL }, "refund:carrier.header"],
  ["leaves the path's id out", { fingerprint: ({ route, body }) => [route.path, body] }, {}, "refund:scope.endpoint"],
  ["compares no endpoint", { fingerprint: ({ params }) => params.id && "" }, {}, "delete:scope.endpoint"],
  ["has one key space", { nameOf: (_, key) => key }, {}, "refund:scope.app"],
  ["keeps keys by the token", tokenScoped.options, {}, `charge:${tokenScoped.rule}`],
])("a service that %s fails", async ([, options, config, name]) => {
  expect(having(await runShop(options, config, QUICK), "fail")).toContain(name);
});

test.concurrent("a key that another operation replays is found by that operation's own count", async () => {
  const operations = { one: OPERATIONS.charge, refund: OPERATIONS.refund };
  const report = await runShop({ fingerprint: () => "" }, { operations }, { only: ["scope.endpoint"] });
  expect(findingsOf(report).join("\n")).toMatch(/one:scope.endpoint: .*the same key on refund.*never sent/);
});

test.concurrent("tokens that run out are renewed, and none reaches the report", async () => {
  const tokens = [];
  const newToken = () => tokens[tokens.push(`session${tokens.length}${Math.random().toString(36).slice(2)}`) - 1];
  const setup = [{ ...SHOP.setup[0], save: { ticket: { cookie: "sid" } } }];
  const apps = SHOP.apps.map(({ vars }) => ({ vars, headers: { Cookie: "sid={{ticket}}" } }));
  const report = await runShop({ newToken, tokenLife: 80 }, { setup, apps }, QUICK);
  expect(findingsOf(report)).toEqual([]);
  expect(having(report, "pass")).toEqual(expect.arrayContaining(["charge:scope.token", "refund:scope.auth"]));
  expect(tokens.length).toBeGreaterThan(3);
  expect(tokens.filter((token) => JSON.stringify(report).includes(token))).toEqual([]);
});

test.concurrent("scope.token is not applicable where the token never changes", async () => {
  const config = { operations: undefined, request: OPERATIONS.charge };
  const report = await runShop({ newToken: (user) => `${user}-token` }, config, { only: ["scope.token"] });
  expect(ruleOf(report, "scope.token").status).toBe("not-applicable");
});

test.concurrent("an operation with no marker is judged by its replies, and its sends are untested", async () => {
  const operations = { marked: OPERATIONS.charge, bare: { path: "/charges", body: { amount: 5 } } };
  const report = await runShop({}, { operations }, { only: ["carrier", "replay.once"] });
  expect(having(report, "pass")).toEqual(["marked:carrier.header", "marked:replay.once", "bare:carrier.header"]);
  expect(ruleOf(report, "bare:replay.once").reason).toContain("has no {{marker}}");
});

test.concurrent("with no count, a key that another operation replays is found by the reply", async () => {
  const [config, choices] = [
    { sink: undefined, operations: { charge: OPERATIONS.charge, refund: OPERATIONS.refund } },
    { only: ["scope.endpoint"] },
  ];
  expect(findingsOf(await runShop({}, config, choices))).toEqual([]);
  expect(findingsOf(await runShop({ fingerprint: () => "" }, config, choices)).join()).toMatch(
    /charge:scope.endpoint: expected the same key on refund/,
  );
});

test.concurrent("a refund that only its own constraint saves from a refreshed token fails scope.token", async () => {
  const report = await runShop(
    tokenScoped.options,
    { operations: { refund: OPERATIONS.refund } },
    { only: ["scope.token"] },
  );
  expect(findingsOf(report).join()).toContain("only the API's own constraint");
});

test.concurrent("with no count, a DELETE whose reply has no id is judged by its refusal under a new key", async () => {
  const config = { sink: undefined, operations: { delete: OPERATIONS.delete } };
  const statusWith = async (options) =>
    ruleOf(await runShop(options, config, { only: ["carrier"] }), "delete:carrier.header").status;
  expect([await statusWith({}), await statusWith({ ignoresKeyOn: "delete" })]).toEqual(["pass", "fail"]);
});

test.concurrent("a `before` that gives every call one path shows nothing of the path's id", async () => {
  const before = [{ path: "/login", body: { user: "charges" }, save: { name: "/user/name" } }];
  const report = await runShop(
    {},
    { operations: { one: { ...OPERATIONS.charge, path: "/{{name}}", before } } },
    { only: ["scope.endpoint"] },
  );
  expect(ruleOf(report, "one:scope.endpoint")).toMatchObject({
    status: "untested",
    reason: expect.stringContaining("the same path"),
  });
});

test.concurrent("recovery.unknown does not apply to an operation that only writes rows, once another is seen at the sink", async ({
  host,
}) => {
  const statusIn = async (others) => {
    const rows = [];
    const url = await host((request, response) =>
      response.end(String(rows.filter((id) => request.url === `/${id}`).length)),
    );
    const options = (sinkUrl) => ({
      send: async (content) => (content.type === "delete" ? rows.push(content.id) : post(sinkUrl, content)),
    });
    const operations = { ...others, delete: { ...OPERATIONS.delete, effects: { url: `${url}/{{marker}}` } } };
    return ruleOf(await runShop(options, { operations }, { only: ["recovery.unknown"] }), "delete:recovery.unknown")
      .status;
  };
  expect(await Promise.all([statusIn({ charge: OPERATIONS.charge }), statusIn({})])).toEqual([
    "not-applicable",
    "untested",
  ]);
});

test.concurrent("--only takes an operation, and no call is made to the others", async () => {
  const seen = [];
  const report = await runShop({ seen }, {}, { only: ["delete", "replay.once", "charge:key.case"] });
  expect(having(report, "pass")).toEqual(["charge:key.case", "delete:replay.once"]);
  expect(seen.filter((line) => line.includes("refunds"))).toEqual([]);
  await expect(runShop({}, {}, { only: ["refunds"] })).rejects.toThrow("The operations are charge, refund, delete.");
  await expect(runShop({}, { operations: { send: OPERATIONS.charge } }, { only: ["send"] })).rejects.toThrow(
    "Write send: or :send",
  );
});

const refundWith = (before) => ({
  operations: { refund: { ...OPERATIONS.refund, before: [{ ...OPERATIONS.refund.before[0], ...before }] } },
});

test.concurrent.for([
  [
    { setup: [{ ...SHOP.setup[0], body: { name: "{{user}}" } }] },
    /^`setup\[0\]` was refused.*POST http.*\/login \{"name":"tenant-a"\}.*400 .*user is required/s,
  ],
  [
    { setup: [{ ...SHOP.setup[0], save: { token: "/user" } }] },
    /cannot save token, since \/user is not text or a number/,
  ],
  [
    refundWith({ body: { sum: 1 } }),
    /Operation refund: `before\[0\]` was refused.*\/charges \{"sum":1\}.*400 .*amount is required/s,
  ],
  [
    refundWith({ save: { charge: "/data/id" } }),
    /cannot save charge, since \/data\/id is not in the reply.*201 \{"id":1\}/s,
  ],
  [refundWith({ save: { id: "/id" } }), /Operation refund: .*`marker` would be the same/],
  [{ setup: [{ ...SHOP.setup[0], path: "/{{kind}}" }] }, /^`setup\[0\]` uses \{\{kind\}\}/],
  [refundWith({ body: { sum: "`setup[0]`" } }), /^Operation refund: `before\[0\]` was refused/],
  [refundWith({ path: "/{{kind}}" }), /`before\[0\]` uses \{\{kind\}\}/],
  [
    { ...refundWith({ path: "/{{kind}}" }), apps: [{ vars: { user: "a", kind: {} } }] },
    /`vars.kind` of app 1 is not text/,
  ],
  [{ apps: [{ vars: { user: "a" }, headers: { Authorization: "Bearer {{tokn}}" } }] }, /A header uses \{\{tokn\}\}/],
  [{ request: OPERATIONS.charge }, /both `request` and `operations`/],
])("bad input %# names its cause", async ([config, message]) => {
  await expect(runShop({}, config)).rejects.toThrow(message);
});
