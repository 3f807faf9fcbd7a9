import { readFileSync } from "node:fs";
import express from "express";
import { expect } from "vitest";
import { specUnder } from "../../runner/config/contract.ts";
import { requestOf } from "../../runner/scenario/transmit.ts";
import { bundled } from "../../spec/bundled.ts";
import { test } from "../../testing/machine.ts";
import { findingsOf, having, ruleOf, runConfig, runReplaced, runService } from "../../testing/targets.ts";

const BODY = { reference: "{{marker}}", amount: 100 };
const CONFIGS = {
  query: {
    override: { key: { header: null, query: "request_id" } },
    request: { path: "/transfers?request_id=example&account=7", body: BODY },
  },
  path: { override: { key: { path: "txn" } }, request: { method: "PUT", path: "/transfers/{{txn}}", body: BODY } },
};
const QUICK = { skip: ["flight.wait", "recovery"] };

/** A transfers API. `keyOf` finds a request's key. */
const transfers = (keyOf) => (sinkUrl) => {
  const records = new Map();
  return express().all("/transfers/:txn?", express.json(), async (request, response) => {
    const key = keyOf(request);
    const name = JSON.stringify([request.get("authorization"), request.query.account, key]);
    const send = () => fetch(sinkUrl, { method: "POST", body: JSON.stringify(request.body) });
    const record = (key && records.get(name)) || { id: crypto.randomUUID(), sent: send() };
    records.set(name, record);
    response.status((await record.sent).ok ? 201 : 502).json({ id: record.id });
  });
};

test.concurrent.for([
  ["query", ({ query }) => query.request_id],
  ["path", ({ params }) => params.txn],
])("an Express API with its key in the %s fails no must", async ([carrier, keyOf]) => {
  const report = await runService(transfers(keyOf), CONFIGS[carrier], QUICK);
  expect(having(report, "fail", "must"), findingsOf(report).join("\n")).toEqual([]);
  expect(having(report, "pass").filter((id) => id.startsWith("carrier."))).toEqual([`carrier.${carrier}`]);
  expect(ruleOf(report, "send.keyless").status).toBe(carrier === "path" ? "not-applicable" : "pass");
  expect(ruleOf(report, "scope.endpoint").status).toBe(carrier === "query" ? "pass" : "untested");
});

test.concurrent.for([
  ["query", ({ body }) => body.request_id],
  ["path", ({ params }) => params.id],
])("one that looks for the %s's key in the wrong place fails that carrier's rule", async ([carrier, keyOf]) => {
  const report = await runService(transfers(keyOf), CONFIGS[carrier], QUICK);
  expect(having(report, "fail", "must")).toContain(`carrier.${carrier}`);
});

const LIMITS = { maxLength: 200, characters: "A-Za-z0-9_.&+#?=-", invalid: { status: 422 }, differ: { status: 400 } };

test.concurrent.for([
  ["the query and a header", { key: { query: "request_id", ...LIMITS } }],
  ["the path", { key: { path: "txn", missing: { status: 400 }, ...LIMITS }, request: { path: "/orders/{{txn}}" } }],
])("the reference server passes with any key in %s", async ([, override]) => {
  const report = await runReplaced(undefined, { contract: "generic", override }, QUICK);
  expect(findingsOf(report)).toEqual([]);
  expect(having(report, "pass")).toEqual(expect.arrayContaining(["key.valid", "key.length", "key.charset"]));
  expect(having(report, "not-applicable")).toEqual(expect.arrayContaining(["carrier.differ", "send.required"]));
});

test.concurrent.for(["query", "path"])(
  "a key in the %s is planted, and repeated later",
  async (carrier, { folder, host }) => {
    const planted = `${folder}/planted.json`;
    const urls = [];
    const app = transfers(({ query, params, url }) => urls.push(url) && (query.request_id ?? params.txn));
    const served = app(await host((_, response) => response.end()));
    const url = await host(served);
    const { override, request } = CONFIGS[carrier];
    const retention = { seconds: 3600, bound: "at-least" };
    const config = { request, override: { ...override, retention }, sink: undefined };
    const once = () => runConfig({ ...config, url, contract: "generic" }, { planted, only: ["expiry.kept"] });
    await once();
    const [first] = JSON.parse(readFileSync(planted, "utf8")).beds[0].keys;
    expect(first.carrier).toBe(carrier);
    expect(findingsOf(await once())).toEqual([]);
    expect(urls.filter((one) => one.includes(first.key))).toHaveLength(2);
  },
);

function urlFor(carrier, key) {
  const settings = specUnder(CONFIGS[carrier], bundled.generic);
  const call = { fields: { path: settings.operation.path, replica: 0 }, body: {}, carried: { [carrier]: key } };
  return requestOf({ settings, urls: [""] }, call).url;
}

test("a key is percent-encoded, and never changes the route", () => {
  expect(urlFor("query", "a&b=c #$&")).toBe("/transfers?account=7&request_id=a%26b%3Dc%20%23%24%26");
  expect(urlFor("path", "../a?b")).toBe("/transfers/..%2Fa%3Fb");
  for (const key of ["", ".", "..", undefined]) expect(() => urlFor("path", key)).toThrow("another route");
});

test("a key in the path needs its place there, and no other carrier", () => {
  const under = (key, path) => () => specUnder({ override: { key }, request: { path } }, bundled.generic);
  expect(under({ path: "txn" }, "/transfers?id={{txn}}")).toThrow("needs {{txn}} before");
  expect(under({ path: "txn", header: "Key" }, "/transfers/{{txn}}")).toThrow("takes no header");
});
