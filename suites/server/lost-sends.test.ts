import { randomUUID } from "node:crypto";
import express from "express";
import { expect } from "vitest";
import { gate } from "../../reports/gate.ts";
import { test } from "../../testing/machine.ts";
import { md5, post, service } from "../../testing/orders-service.ts";
import { findingsOf, having, ruleOf, runService } from "../../testing/targets.ts";

const REFUNDS = {
  request: {
    before: [{ path: "/charges", body: { amount: 100 }, save: { charge: "/id" } }],
    path: "/charges/{{charge}}/refunds",
    marker: "{{charge}}",
    body: { reference: "goodwill" },
  },
};

const createRefundService = (options) =>
  service((sinkUrl) => ({
    before: [express().post("/charges", (_, response) => response.status(201).json({ id: `ch_${randomUUID()}` }))],
    send: (_, __, request) => post(`${sinkUrl}/refunds`, { charge: request.path.split("/")[2] }),
    ...options,
  }));
const nameWithoutPath = (request, key) => key && `${request.get("authorization")} ${key}`;
const markReplay = (reply) => ({ ...reply, headers: { "idempotent-replayed": "true" } });

test.concurrent.for([
  ["as it is", {}],
  ["with a replay header", { replayed: markReplay }],
])("the refund of charge A, replayed for charge B %s, closes the gate", async ([, options]) => {
  const app = createRefundService({ nameOf: nameWithoutPath, ...options });
  const report = await runService(app, REFUNDS, { only: ["scope.endpoint", "send.first"] });
  expect([having(report, "fail", "must"), having(report, "fail", "should")]).toEqual([
    ["send.first"],
    ["scope.endpoint"],
  ]);
  expect(ruleOf(report, "send.first").scenarios.at(-1).findings).toMatchObject([
    { code: "missing-effect", harm: "lost send" },
  ]);
  expect(ruleOf(report, "send.first").advice.rerun).toContain("scope.endpoint");
  expect(gate(report).gate.exitCode).toBe(1);
});

test.concurrent("a refund service whose keys include the path passes", async () => {
  const report = await runService(createRefundService(), REFUNDS, { only: ["scope.endpoint", "send.first"] });
  expect([findingsOf(report), having(report, "pass")]).toEqual([[], ["send.first", "scope.endpoint"]]);
});

test.concurrent.for([
  ["replays the order of one path for another", { nameOf: nameWithoutPath }, "scope.endpoint", ["send.first"]],
  [
    "replays for a key in another case",
    { nameOf: (_, key) => key?.toLowerCase(), otherBody: null },
    "key.case",
    ["send.first"],
  ],
  ["refuses a key in another case", { nameOf: (_, key) => key?.toLowerCase() }, "key.case", []],
  ["ignores another body under a used key", { otherBody: null }, "body.different", []],
  ["merges equal orders under two keys", { nameOf: ({ body }) => md5(body) }, "send.distinct", []],
])("a service that %s fails a must only if it loses a send", async ([, options, should, musts]) => {
  const config = { request: { otherPath: "/refunds" } };
  const report = await runService(service(options), config, { only: [should, "carrier"] });
  expect([having(report, "fail", "should"), having(report, "fail", "must")]).toEqual([[should], musts]);
});
