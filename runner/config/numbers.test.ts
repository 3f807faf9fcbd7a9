import { randomUUID } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { text } from "node:stream/consumers";
import fc from "fast-check";
import { expect } from "vitest";
import { startingConfig } from "../../api/init.ts";
import { prepare } from "../../api/prepare.ts";
import { execute, run } from "../../api/run.ts";
import { suggestContract } from "../../api/suggest.ts";
import { parseExactNumber } from "../../base/exact-number.ts";
import { parseExactJson, writeJson } from "../../base/json-text.ts";
import { curl } from "../../reports/curl.ts";
import { loadContract } from "../../spec/load.ts";
import { test } from "../../testing/machine.ts";
import { having, ruleOf } from "../../testing/targets.ts";
import { writeBody } from "../http/body.ts";
import { matches } from "../scenario/reply.ts";
import { statedAnswer } from "../target/sink-answers.ts";
import { readConfig } from "./read.ts";
import { resolveSettings } from "./settings.ts";

const JSON_NUMBERS = [
  ...["9007199254740993", "-9007199254740993", "10000000000000000000000", "0.1234567890123456789"],
  ...["10.50", "1.10", "100.00", "1e3", "1E+3", "1e400", "-0", "0.0000001", "42", "0.5"],
];
const IDENTIFIERS = ["00123", "01234", "+441234", "-007", "0x1F", "0o17", "1_000", "12:30", "2027-01-08"];
const EXACT_FIELDS = '"account":9007199254740993,"price":10.50,"rate":0.1234567890123456789,"total":100.00';

/** Honours keys, compares bodies by `getFingerprint`, and records each request. */
function createService(getFingerprint = (body) => body) {
  const records = new Map();
  const requests = [];
  const listener = async (request, response) => {
    const body = await text(request);
    requests.push({ url: request.url, headers: request.headers, body });
    if (request.url === "/accounts") return response.end('{"id":9007199254740995,"balance":20.10}');
    const key = request.headers["idempotency-key"] ?? randomUUID();
    if (!records.has(key)) records.set(key, { id: randomUUID(), fingerprint: getFingerprint(body) });
    const { id, fingerprint } = records.get(key);
    response.writeHead(fingerprint === getFingerprint(body) ? 201 : 422).end(JSON.stringify({ id }));
  };
  return Object.assign(listener, { requests });
}

const createConfigText = (url, fields = EXACT_FIELDS) =>
  `{"contract":"generic","url":"${url}","request":{"path":"/orders","body":{"reference":"{{marker}}",${fields}}}}`;

test.for([
  ...JSON_NUMBERS.map((typed) => [typed, typed]),
  ...IDENTIFIERS.map((typed) => [typed, `"${typed}"`]),
  ["!!int 0x1F", "31"],
])("%s in a payload is written as %s", ([typed, expected], { file }) => {
  const yaml = `
    request: { body: &fields { headers: { n: ${typed} } }, before: [{ path: /a, body: { <<: *fields } }] }
    operations: { headers: { body: { headers: { n: ${typed} } } } }
    setup: [{ path: /a, body: { headers: { n: ${typed} } } }]
    apps: [{ vars: { headers: { n: ${typed} } } }]
    audiences: { tag: { headers: { n: ${typed} } } }
    override: { request: { detailed: { headers: { n: ${typed} } } } }
    sink: { reply: { headers: { n: ${typed} } }, routes: [{ match: /a, reply: { headers: { n: ${typed} } } }] }`;
  const { request, operations, setup, apps, audiences, override, sink } = readConfig(file("c.yaml", yaml)).config;
  const payloads = [request.body, request.before[0].body, operations.headers.body, setup[0].body, apps[0].vars];
  const written = [
    ...[...payloads, audiences.tag, override.request.detailed].map(writeJson),
    ...[sink.reply, sink.routes[0].reply].map((reply) => statedAnswer(reply).text),
  ];
  expect(new Set(written)).toEqual(new Set([`{"headers":{"n":${expected}}}`]));
});

test.for([...JSON_NUMBERS, ...IDENTIFIERS, ".5", ".inf", ".nan", "TRUE"])(
  "%s stays as typed in a header, a signing secret and a mapping key",
  (typed, { file }) => {
    const yaml = `headers: { X-Id: ${typed} }\nrequest:\n  sign: { scheme: github, secret: ${typed} }\n  body:\n    ${typed}: a`;
    const { headers, request } = readConfig(file("c.yaml", yaml)).config;
    expect([headers["X-Id"], request.sign.secret, ...Object.keys(request.body)]).toEqual([typed, typed, typed]);
  },
);

test.for([
  [
    "rate: .5",
    'c.yaml:3: request.body.rate is .5, which is not a JSON number. Write ".5" for a string, or 0.5 for a number.',
  ],
  ["rate: +1.5", 'Write "+1.5" for a string, or 1.5 for a number.'],
  ["rate: 01.02", 'Write "01.02" for a string, or 1.02 for a number.'],
  ["rate: .inf", 'Write ".inf" for a string.'],
  ["rate: .nan", 'Write ".nan" for a string.'],
  ["password: 0123e4", "c.yaml:3: request.body.password is not a JSON number. Put the value in quotes."],
])("%s is refused with its line and cause", ([field, message], { file }) => {
  expect(() => readConfig(file("c.yaml", `request:\n  body:\n    ${field}`))).toThrow(message);
});

test("a YAML 1.1 directive does not turn times and dates into other values", ({ file }) => {
  const yaml = "%YAML 1.1\n---\nrequest: { body: [12:30, 2027-01-08, 1_000, 010] }";
  expect(readConfig(file("c.yaml", yaml)).config.request.body).toEqual(["12:30", "2027-01-08", "1_000", "010"]);
});

test("a numeric setting is read by its value", ({ file }) => {
  const yaml = `contract: generic
sink: { waitSeconds: .5 }
rateLimit: { requests: 1e3, seconds: 1.0 }
override: { retention: { seconds: 8.64e4, bound: exact }, inFlight: { waitSeconds: 1.50, reply: { status: 409.0 } } }`;
  const { config, contract } = resolveSettings(readConfig(file("c.yaml", yaml)).config, ".");
  expect(config).toMatchObject({ sink: { waitSeconds: 0.5 }, rateLimit: { requests: 1000, seconds: 1 } });
  expect(contract).toMatchObject({ retention: { seconds: 86_400 }, inFlight: { waitSeconds: 1.5 } });
});

test("every JSON number survives parsing and writing", () => {
  const numberText = fc.stringMatching(/^-?(0|[1-9]\d{0,24})(\.\d{1,24})?([eE][+-]?\d{1,3})?$/);
  const isPreserved = (typed) => writeJson(parseExactJson(`[${typed}]`)) === `[${typed}]`;
  fc.assert(fc.property(numberText, isPreserved), { seed: 1, numRuns: 500 });
});

test.for([
  ["form", "order[id]=9007199254740993&order[price]=10.50"],
  ["xml", "<order><id>9007199254740993</id><price>10.50</price></order>"],
  ["multipart", 'name="order[price]"\r\n\r\n10.50\r\n'],
])("a %s body has each number as typed", ([encoding, expected]) => {
  const body = { order: { id: 9007199254740993n, price: parseExactNumber("10.50") } };
  expect(writeBody(body, { encoding })).toContain(expected);
});

test("vars and saved values are sent as typed in the path, the query, headers and the body", async ({ host, file }) => {
  const service = createService();
  const yaml = `contract: generic
url: ${await host(service)}
apps: [{ vars: { customer: 00123, big: 9007199254740993, price: 10.50 }, headers: { X-Price: "{{price}}" } }]
setup: [{ path: /accounts, body: { big: "{{big}}" }, save: { owner: /id } }]
request:
  before: [{ path: /accounts, save: { account: /id, balance: /balance } }]
  path: /{{customer}}/{{account}}?big={{big}}&price={{price}}
  body: { values: ["{{customer}}", "{{big}}", "{{price}}", "{{owner}}", "{{balance}}"], reference: "{{marker}}" }`;
  const report = await run({ config: file("c.yaml", yaml), only: ["carrier.header"] });
  expect(ruleOf(report, "carrier.header").status).toBe("pass");
  expect(service.requests[0].body).toBe('{"big":9007199254740993}');
  expect(service.requests.findLast(({ url }) => url !== "/accounts")).toMatchObject({
    url: "/00123/9007199254740995?big=9007199254740993&price=10.50",
    headers: { "x-price": "10.50" },
    body: expect.stringContaining('["00123",9007199254740993,10.50,9007199254740995,20.10]'),
  });
});

test("a library config takes a bigint in a body, a header, an app id and a response pattern", async ({ host }) => {
  const service = createService();
  const account = 9007199254740993n;
  const config = {
    contract: "generic",
    url: await host(service),
    apps: [{ id: account, vars: { account }, headers: { "X-Account": account } }],
    override: { otherBody: { status: 422, body: { account } } },
    request: { path: "/orders", body: { reference: "{{marker}}", account } },
  };
  const report = await run({ config, only: ["carrier.header"] });
  expect(service.requests[0].headers["x-account"]).toBe("9007199254740993");
  expect(service.requests[0].body).toContain('"account":9007199254740993');
  expect(JSON.stringify(report)).toContain("9007199254740993");
});

test("a response pattern matches numbers by value", ({ file }) => {
  const yaml = "contract: generic\noverride: { otherBody: { status: 422, body: { a: 10.50, b: [9007199254740993] } } }";
  const { contract } = resolveSettings(readConfig(file("c.yaml", yaml)).config, ".");
  const isMatch = (b) => matches({ status: 422, headers: {}, value: { a: 10.5, b: [b] } }, contract.otherBody);
  expect([isMatch(9007199254740993n), isMatch(9007199254740992n)]).toEqual([true, false]);
});

test("changed bodies are valid JSON, and differ for a target that parses doubles", async ({ host, file }) => {
  const service = createService((body) => JSON.stringify(JSON.parse(body)));
  const configText = createConfigText(await host(service)).replace(
    "{",
    '{"override":{"equality":{"bigIntegers":"ignored"}},',
  );
  const report = await run({ config: file("c.json", configText), only: ["body.different"], seed: 1 });
  expect(having(report, "pass")).toContain("body.different");
  for (const field of EXACT_FIELDS.split(",")) {
    expect(service.requests.some(({ body }) => !body.includes(field))).toBe(true);
  }
});

test("curl commands, suggested contracts and planted keys have each number as typed", async ({
  host,
  file,
  folder,
}) => {
  const service = createService();
  const retention = '{"override":{"retention":{"seconds":86400,"bound":"at-least"}},';
  const config = file("c.json", createConfigText(await host(service)).replace("{", retention));
  const options = { config, planted: `${folder}/keys.json`, only: ["carrier.header", "expiry.kept"] };
  const { report, ran } = await execute(await prepare(options), options);
  expect(curl(ruleOf(report, "carrier.header").scenarios[0].events[0])).toContain(EXACT_FIELDS);

  const suggested = file("suggested.yaml", suggestContract(ran[0].settings, report, {}));
  expect(writeJson(loadContract(suggested).operation.body)).toContain(EXACT_FIELDS);

  const plantedAt = new Date(Date.now() - 85_200_000).toISOString();
  const stored = readFileSync(options.planted, "utf8");
  writeFileSync(options.planted, stored.replace(/(?<="(sentAt|answeredAt)": ")[^"]+/g, plantedAt));
  expect(ruleOf(await run(options), "expiry.kept").status).toBe("pass");
});

test.for([
  ["api.json", '"01234"'],
  ["api.yaml", "01234"],
])("init copies the numbers of an example in %s as typed", ([name, zip], { file, folder }) => {
  const schema = `{"type":"object","properties":{"description":{"type":"string"},"zip":{"type":"string"},
    "account":{"type":"integer"},"price":{"type":"number","minimum":0.0},"rate":{"type":"number"},
    "total":{"type":"number"},"count":{"type":"integer"}}}`;
  const document = `{"openapi":"3.0.3","paths":{"/accounts/{id}/orders":{"post":{
    "parameters":[{"name":"Idempotency-Key","in":"header"},
      {"name":"id","in":"path","required":true,"schema":{"type":"integer"},"example":9007199254740993}],
    "requestBody":{"content":{"application/json":{"schema":${schema},
      "example":{"description":"a",${EXACT_FIELDS},"zip":${zip},"count":2.0}}}}}}}}`;
  const { text: configText } = startingConfig(file(name, document), "all", `${folder}/c.yaml`);
  const [operation] = Object.values(readConfig(file("c.yaml", configText)).config.operations);
  expect(writeJson(operation.body)).toContain(`${EXACT_FIELDS},"zip":"01234","count":2}`);
  expect(configText.match(/9007199254740993/g)).toHaveLength(2);
});
