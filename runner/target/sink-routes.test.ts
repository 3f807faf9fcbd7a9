import { randomUUID } from "node:crypto";
import express from "express";
import { expect } from "vitest";
import { run } from "../../api/run.ts";
import { ROOT, test } from "../../testing/machine.ts";
import { findingsOf, having, runConfig } from "../../testing/targets.ts";
import { readConfig } from "../config/read.ts";

const EXAMPLE = `${ROOT}examples/stripe-checkout`;
const { config: stated } = readConfig(`${EXAMPLE}/onceproof.yaml`);
const checkout = (sink = stated.sink, bug = "") => ({
  ...stated,
  sink,
  start: `BUG=${bug} node "${EXAMPLE}/server.js"`,
});

/** A team's own Stripe mock. Its ids are its own, so a capture names no marker. */
function stripeMock(asked = []) {
  const answers = new Map();
  return express().post("*", express.urlencoded({ extended: true }), (request, response) => {
    asked.push(request.body);
    const key = request.get("idempotency-key");
    if (!answers.has(key))
      answers.set(key, { id: request.path.split("/")[3] ?? `id_${randomUUID().replaceAll("-", "")}` });
    response.json(answers.get(key));
  });
}

test.concurrent("a checkout of three Stripe calls passes, with each route counted apart", async () => {
  const report = await runConfig(checkout());
  expect([findingsOf(report), report.verdict]).toEqual([[], "pass"]);
  expect(report.recovery.steps.map(({ name }) => name)).toEqual([
    "POST /v1/payment_intents",
    "POST /v1/payment_intents/{id}/capture",
  ]);
  expect(report.notes.join()).not.toContain("no marker");
});

test.concurrent("a request that fits no route is named", async () => {
  const report = await runConfig(checkout({ routes: stated.sink.routes.slice(0, 2) }), { only: ["send.first"] });
  expect(report.notes.join()).toContain(
    "match no entry of `sink.routes`, and got the default reply: POST /v1/payment_intents/*/capture",
  );
});

test.concurrent("a replay that captures again fails", async () => {
  const report = await runConfig(checkout(undefined, "captures-again"), { only: ["replay"] });
  expect(having(report, "fail")).toEqual(["replay.once"]);
});

test.concurrent("behind `forward`, the mock answers, and its ids lead back to their call", async ({ host }) => {
  const asked = [];
  const sink = { forward: await host(stripeMock(asked)) };
  const report = await runConfig(checkout(sink));
  expect([findingsOf(report), report.verdict]).toEqual([[], "pass"]);
  expect(report.recovery.steps.map(({ name }) => name)).toContain("POST /v1/payment_intents/*/capture");
  expect(asked).toContainEqual(expect.objectContaining({ amount: "100", currency: "eur" }));

  const faulty = await runConfig(checkout(sink, "captures-again"), { only: ["replay.once"] });
  expect(findingsOf(faulty).join()).toContain("sent again under a used key");
});

test.concurrent("a plain call that fails shows the target's log and what the sink was asked", async () => {
  const routes = [
    { match: "POST /v1/payment_intents", status: 402, reply: { error: { message: "Your card was declined." } } },
  ];
  await expect(run({ config: checkout({ routes }) })).rejects.toThrow(
    /refused a plain first call: 502.*target's log:\n.*declined.*last asked:.*POST \/v1\/customers got 200, since no route fits it.*POST \/v1\/payment_intents got 402/s,
  );
});

test("a mock that is not loopback needs --allow-remote", async () => {
  const { operations } = await (await import("../../api/prepare.ts")).prepare({
    config: checkout({ forward: "https://mock.invalid" }),
  });
  expect(operations[0].settings.remote).toEqual(["https://mock.invalid"]);
});
