import { mkdirSync, readFileSync } from "node:fs";
import { expect } from "vitest";
import { parse } from "yaml";
import { resolveSettings } from "../runner/config/settings.ts";
import { bundled } from "../spec/bundled.ts";
import { blockOf } from "../spec/read-contract.ts";
import { test as base, ROOT } from "../testing/machine.ts";
import { certificateFiles } from "./certificate.ts";

const PASS = JSON.parse(readFileSync(`${ROOT}testing/stored/certificate-1/report.json`, "utf8"));
const STRIPE = blockOf(bundled.stripe);
const BODY = { reference: "{{marker}}", amount: 100, note: "a" };

const test = base.extend({
  /** The bundle of a pass under a config, or under a file with the contract `own`. */
  filesOf: ({ file, folder }, use) =>
    use(({ own, ...config }, report = PASS) => {
      const contract = own ? file("own.json", { openapi: "3.1.0", "x-idempotency": own }) : "stripe";
      return certificateFiles(report, [resolveSettings({ contract, apps: [{ id: "a-1" }], ...config }, folder)]);
    }),
});

test.for([
  [{}, "stripe"],
  [{ own: STRIPE }, "stripe"],
  [{ maxDeliveries: 1, sink: { key: false } }, "stripe"],
  [{ sink: { key: "idempotency-key" }, request: { body: BODY, vary: ["/amount", "/note"] } }, "stripe"],
  [{ override: { levels: { "*": "must" } } }, "stripe, modified"],
  [{ override: { levels: { "flight.race": "should" } } }, "stripe, modified (1 level lowered)"],
  [{ override: { retention: null } }, "stripe, modified (overrides)"],
  [
    { own: { ...STRIPE, levels: { "*": "should" } } },
    /^stripe, modified \(not the bundled stripe, \d+ levels lowered\)$/,
  ],
  [{ own: { ...STRIPE, name: "Stripe", otherBody: "replay" } }, "Stripe, modified (not the bundled stripe)"],
  [{ contract: "generic", override: { name: "stripe" } }, /^stripe, modified \(not the bundled stripe/],
  [{ own: { ...STRIPE, name: "acme", levels: { "flight.race": "should" } } }, "acme (own contract, 1 level lowered)"],
  [{ own: { ...STRIPE, request: { ...STRIPE.request, unique: true } } }, "stripe (request.unique)"],
  [{ maxDeliveries: 2, sink: { key: "Host" } }, "stripe (maxDeliveries 2, sink.key Host)"],
  [{ request: { body: BODY, vary: ["/note"] } }, "stripe (request.vary)"],
])("the badge and the manifest name what weakens a pass: %#", ([config, label], { filesOf }) => {
  const files = filesOf(config);
  const [, shown] = /<title>idempotency: (.*): self-attested/.exec(files["badge.svg"]);
  expect(shown).toEqual(typeof label === "string" ? label : expect.stringMatching(label));
  expect(JSON.parse(files["manifest.json"]).weakenedBy).toHaveLength(/\(.*/.exec(shown)?.[0].split(",").length ?? 0);
});

test("`verify` names what weakens a pass, and what was not shown", async ({ filesOf, file, folder, cli }) => {
  const config = { own: { ...STRIPE, levels: { "*": "should" } }, maxDeliveries: 2 };
  const files = filesOf(config, { ...PASS, notShown: ["Replicas: there was one URL."] });
  mkdirSync(`${folder}/bundle`);
  for (const [name, text] of Object.entries(files)) file(`bundle/${name}`, text);
  expect(await cli(["verify", "bundle"])).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(
      /Weakened by: +This is not the bundled stripe.*\n.*lowered.*flight.race.*\n.*`maxDeliveries` is 2[\s\S]*Not shown: +Replicas/,
    ),
  });
});

test.for(Object.keys(bundled))("masking leaves the bundled contract %s as it is", (contract, { filesOf }) => {
  const [{ document }, terms] = [bundled[contract], blockOf(bundled[contract])];
  expect(parse(filesOf({ contract })["contract.openapi.yaml"])).toEqual({ ...document, "x-idempotency": terms });
});

test("the bundle's contract is valid YAML with no secret in it", ({ filesOf }) => {
  const password = `hush: "${"a long phrase ".repeat(10)}"`;
  const own = { ...STRIPE, request: { ...STRIPE.request, headers: { "X-Api-Key": "hush-header" } } };
  const request = { path: "/orders?sig=hush-query", body: { ...BODY, password, echo: `is ${password}` } };
  const text = filesOf({ own, request })["contract.openapi.yaml"];
  expect(text).not.toMatch(/hush|phrase/);
  expect(parse(text)["x-idempotency"].request.body).toMatchObject(BODY);
});
