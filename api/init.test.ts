import { mkdirSync, readFileSync } from "node:fs";
import { expect } from "vitest";
import { parse, stringify } from "yaml";
import { readConfig } from "../runner/config/read.ts";
import { resolveSettings } from "../runner/config/settings.ts";
import { ROOT, test } from "../testing/machine.ts";
import { keyedOperations, startingConfig } from "./init.ts";
import { serve } from "./serve.ts";

const order = (root) => ({
  type: "object",
  required: ["amount", "currency", "lines"],
  properties: {
    id: { type: "string", readOnly: true },
    amount: { type: "integer", minimum: 50 },
    currency: { type: "string", enum: ["gbp"] },
    reference: { type: "string", maxLength: 8 },
    description: { type: "string" },
    lines: { type: "array", minItems: 1, items: { type: "string", format: "uuid" } },
    parent: { $ref: `${root}/Order` },
    extra: { $ref: "https://schemas.onceproof.test/extra.json" },
  },
});
const limits = { type: "string", maxLength: 64, pattern: "^[a-z0-9-]+$" };
const v3 = (openapi) => ({
  openapi,
  servers: [{ url: "https://api.shop.test/{version}", variables: { version: { default: "v2" } } }],
  security: [{ key: [] }],
  paths: {
    "/shops/{shop-id}/orders": {
      parameters: [
        { $ref: "#/components/parameters/Key" },
        { name: "shop-id", in: "path", required: true, example: "s1" },
      ],
      get: {},
      post: { requestBody: { content: { "application/json": { schema: { $ref: "#/components/schemas/Order" } } } } },
    },
    "/notes": { post: {} },
  },
  components: {
    parameters: { Key: { name: "x-IDEMPOTENCY-key", in: "header", required: true, schema: limits } },
    schemas: { Order: order("#/components/schemas") },
    securitySchemes: { key: { type: "apiKey", in: "header", name: "X-Api-Key" } },
  },
});
const v2 = {
  swagger: "2.0",
  host: "api.shop.test",
  basePath: "/v2",
  securityDefinitions: { key: { type: "apiKey", in: "header", name: "X-Api-Key" } },
  paths: {
    "/shops/{shop-id}/orders": {
      post: {
        parameters: [
          { name: "x-IDEMPOTENCY-key", in: "header", required: true, ...limits },
          { name: "shop-id", in: "path", required: true, type: "string", default: "s1" },
          { name: "body", in: "body", schema: { $ref: "#/definitions/Order" } },
        ],
      },
    },
  },
  definitions: { Order: order("#/definitions") },
};

test.for([
  ["2.0 as JSON", JSON.stringify(v2)],
  ["3.0 as YAML", stringify(v3("3.0.3"))],
  ["3.1 as JSON with a BOM", `\uFEFF${JSON.stringify(v3("3.1.0"))}`],
])(
  "OpenAPI %s gives a config with a valid body, the auth scheme and the key's limits",
  async ([, text], { file, cli, folder }) => {
    const document = file("api.txt", text);
    expect(keyedOperations(document).keyed).toEqual([
      { operation: "POST /shops/{shop-id}/orders", carrier: "header x-IDEMPOTENCY-key" },
    ]);
    expect(
      (await cli(["init", document, "--operation", "post /shops/{shop-id}/orders", "--to", "ci/config.yaml"])).code,
    ).toBe(0);

    const config = readFileSync(`${folder}/ci/config.yaml`, "utf8");
    expect(config).not.toContain("shop.test");
    expect(parse(config)).toEqual({
      contract: "generic",
      openapi: "../api.txt",
      override: {
        key: { header: "x-IDEMPOTENCY-key", maxLength: 64, characters: "a-z0-9-", missing: { status: "4xx" } },
      },
      url: "http://127.0.0.1:8080/v2",
      apps: [
        {
          key: expect.stringContaining("ONCEPROOF_APP_KEY"),
          headers: { "X-Api-Key": "{{key}}" },
          vars: { path_shop_id: "s1" },
        },
      ],
      request: {
        method: "POST",
        path: "/shops/{{path_shop_id}}/orders",
        body: { amount: 50, currency: "gbp", lines: [expect.any(String)], description: "{{marker}}" },
      },
    });
    expect(
      (await cli(["run", "--config", "ci/config.yaml", "--dry-run"], { env: { ONCEPROOF_APP_KEY: "k" } })).code,
    ).toBe(0);
  },
);

test("a key in the body is found, and a document's text can neither read the environment nor leave its comment", ({
  file,
}) => {
  const schema = {
    type: "object",
    properties: { idempotencyKey: { type: "string" }, note: { type: "string" }, home: {} },
  };
  const example = { idempotencyKey: "abc", note: "n", home: ["$", "{HOME} {{id}}"].join("") };
  const paths = {
    "/pay\nstart: id": {
      put: { operationId: "pay", requestBody: { content: { "application/json": { schema, example } } } },
    },
  };
  const config = parse(startingConfig(file("api.json", { openapi: "3.1.0", paths }), ["pay"], "config.yaml").text);
  expect(config.override.key).toEqual({ header: null, field: "idempotencyKey" });
  expect([config.start, config.request.body]).toEqual([
    undefined,
    { note: "{{marker}}", home: ["$$", "{HOME} id"].join("") },
  ]);
});

test("a config from a document gets a verdict from its API, and is never overwritten", async ({ cli, keep, file }) => {
  const { "x-idempotency": _, ...document } = parse(readFileSync(`${ROOT}spec/payouts.openapi.yaml`, "utf8"));
  const init = ["init", file("api.json", document), "--operation", "POST /v1/payouts"];
  await cli(init);
  const { url } = await keep(serve({ contract: "payouts" }));
  const { code, stdout } = await cli(["run", url, "--config", "onceproof.yaml", "--strict"], {
    env: { ONCEPROOF_APP_KEY: "demo-key-a" },
  });
  expect([code, stdout]).toEqual([0, expect.stringMatching(/pass +body: +different[\s\S]*pass +flight: +race/)]);
  expect(await cli(init)).toMatchObject({ code: 2, stderr: expect.stringContaining("never overwritten") });
  expect(await cli(["init", "api.json", "--operation", "POST /nope"])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("no write operation"),
  });
  expect(await cli(["init", file("list.json", [1])])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("not an OpenAPI document"),
  });
});

test("--all writes each keyed operation, and says on the terminal and in the file what it guessed", async ({
  cli,
  file,
  folder,
}) => {
  const parameters = [{ name: "Idempotency-Key", in: "header" }];
  const paths = {
    "/a/{id}": { post: { operationId: "9 do\u001b[2J it", parameters }, delete: { parameters }, put: {} },
    "/b\u001b[2J\u009b": { post: { operationId: "do-2J-it", parameters: [{ name: "request_id", in: "query" }] } },
  };
  const { code, stderr } = await cli(["init", file("api.json", { openapi: "3.0.3", paths }), "--all"]);
  const text = readFileSync(`${folder}/onceproof.yaml`, "utf8");
  const { operations, override } = parse(text);
  expect([code, Object.keys(operations)]).toEqual([0, ["do-2J-it", "delete-a-id", "do-2J-it_2"]]);
  expect([override, operations["do-2J-it_2"].override]).toEqual([
    undefined,
    { key: { header: null, query: "request_id" } },
  ]);
  expect(stderr).toContain("warning: DELETE /a/{id}: No operation was found that creates {id}");
  expect(text).toContain("# Warning: No operation was found that creates {id}");
  expect(text).toMatch(/^# effects: [\s\S]*^# start: [\s\S]*^# dependencies:/m);
  expect(text + stderr).not.toMatch(/[^\n -~]/);
  const plan = await cli(["run", "--config", "onceproof.yaml", "--dry-run"]);
  expect([plan.stderr, plan.stdout.match(/^Plan for/gm)?.length]).toEqual(["", 3]);
  expect((await cli(["init", "api.json", "--all", "--operation", "x", "--to", "b.yaml"])).code).toBe(2);
});

test("--all stops at the hundred operations that a config holds, and refuses a document with none", ({ file }) => {
  const post = { parameters: [{ name: "Idempotency-Key", in: "header" }] };
  const paths = Object.fromEntries(Array.from({ length: 101 }, (_, n) => [`/t${n}`, { post }]));
  const { text, warnings } = startingConfig(file("api.json", { openapi: "3.1.0", paths }), "all", "c.yaml");
  expect([Object.keys(parse(text).operations).length, warnings[0]]).toEqual([
    100,
    expect.stringContaining("rest: POST /t100."),
  ]);
  expect(() => startingConfig(file("none.json", { openapi: "3.1.0" }), "all", "c.yaml")).toThrow("No write operation");
});

test("a document may span files, also in a run, and each $ref that is not read is named", async ({
  cli,
  file,
  folder,
}) => {
  mkdirSync(`${folder}/parts`);
  const schema = { $ref: "order%20form.json" };
  const post = { parameters: [{ $ref: "#/Key" }], requestBody: { content: { "application/json": { schema } } } };
  file("parts/common.yaml", stringify({ Key: { name: "Idempotency-Key", in: "header" }, Orders: { post } }));
  const properties = {
    amount: { $ref: "../api.json#/components/schemas/Amount" },
    note: { type: "string" },
    parent: { $ref: "#" },
    a: { $ref: "gone.yaml#/A" },
    b: { $ref: "https://schemas.onceproof.test/b.json" },
    c: { $ref: "common.yaml#/Nope" },
    d: { $ref: "./secret.txt" },
  };
  file("parts/order form.json", { required: ["amount"], properties });
  const document = file("api.json", {
    openapi: "3.0.3",
    paths: { "/orders": { $ref: "./parts/common.yaml#/Orders" } },
    components: { schemas: { Amount: { type: "integer", minimum: 7 } } },
  });
  const { stdout, stderr } = await cli(["init", document]);
  expect(stdout).toContain("POST /orders  header Idempotency-Key");
  expect(stderr).toMatch(/gone.yaml: there is no such file/);
  expect(stderr).toMatch(/b.json is not a relative \$ref, and is never fetched/);
  expect(stderr).toMatch(/secret.txt is not a JSON or YAML file/);
  expect(stderr).toContain("parts/common.yaml#/Nope");

  await cli(["init", document, "--operation", "POST /orders"]);
  const { config } = readConfig(`${folder}/onceproof.yaml`);
  expect(config.request.body).toEqual({ amount: 7, note: "{{marker}}" });
  expect(resolveSettings(config, folder).schema.properties.amount).toEqual({ type: "integer", minimum: 7 });
});
