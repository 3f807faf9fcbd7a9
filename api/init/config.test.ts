import { expect, test } from "vitest";
import { parse } from "yaml";
import { findOperation } from "../../spec/openapi.ts";
import { requestSchema } from "../../spec/operation.ts";
import { configFor } from "./config.ts";
import { carriersIn, keyPlaceOf } from "./keys.ts";
import { writeOperations } from "./operations.ts";
import { variable } from "./text.ts";

const text = { type: "string" };
const KEY = { name: "Idempotency-Key", in: "header" };
const having = (properties, required = Object.keys(properties)) => ({ type: "object", required, properties });
const taking = (schema, type = "application/json", more = {}) => ({
  requestBody: { content: { [type]: { schema, ...more } } },
});
const giving = (schema, more = {}) => ({
  responses: { 201: { content: { "application/json": { schema } }, ...more } },
});
const noted = taking(having({ note: text }));

/** The config for a document's last operation, or for all. */
function written(paths, more = {}, isList = false) {
  const document = { ...(!more.swagger && { openapi: "3.0.3" }), paths, ...more };
  const operations = writeOperations(document);
  const chosen = isList ? operations : operations.slice(-1);
  const { text, warnings } = configFor({ document, file: "api.yaml", operations, chosen, isList, warnings: [] });
  const config = parse(text);
  for (const { override, ...request } of Object.values(config.operations ?? [config.request]))
    requestSchema.parse(request);
  return { ...config, document, said: warnings.join("\n") };
}
const posting = (post, more) => written({ "/things": { post: { parameters: [KEY], ...post } } }, more);

test.for([
  [
    "query parameter requestId",
    "/a",
    { parameters: [{ name: "requestId", in: "query", description: "For when you retry" }] },
  ],
  ["path parameter txnId", "/send/{txnId}", { parameters: [{ name: "txnId", in: "path" }] }],
  [
    "body field a/b/idempotency_key",
    "/a",
    taking(having({ a: having({ b: having({ idempotency_key: text }, []) }, []) }, [])),
  ],
  ["body field ClientToken", "/a", taking(having({ ClientToken: { ...text, description: "Ensures idempotency" } }))],
  [undefined, "/a", { parameters: [{ name: "request_id", in: "query", description: "The request to approve" }] }],
  [
    undefined,
    "/a",
    {
      parameters: [
        { name: "X-Request-Id", in: "header" },
        { name: "Idempotency-Expiry", in: "header" },
      ],
    },
  ],
  [undefined, "/transactions/{transactionId}", { parameters: [{ name: "transactionId", in: "path" }] }],
])("the key is found as: %s", ([expected, path, put]) => {
  const key = keyPlaceOf(writeOperations({ openapi: "3.0.3", paths: { [path]: { put } } })[0]);
  expect(key && carriersIn(key)).toBe(expected);
});

test("a key in the path is a placeholder, and a nested key keeps what holds it", () => {
  const put = {
    parameters: [{ name: "txnId", in: "path", required: true }],
    ...taking({ type: "object", example: { body: "hi" } }),
  };
  expect(written({ "/send/{txnId}": { put } })).toMatchObject({
    override: { key: { header: null, path: "txnId" } },
    request: { path: "/send/{{txnId}}", body: { body: "{{marker}}" } },
  });
  const meta = having({ idempotency_key: text, version: { const: 2 } });
  const { request, override } = posting({ parameters: [], ...taking(having({ note: text, meta }, [])) });
  expect([override.key.field, request.body]).toEqual([
    "/meta/idempotency_key",
    { meta: { version: 2 }, note: "{{marker}}" },
  ]);
});

test("the marker goes in no id, code or invented field, and a DELETE gets no body", () => {
  const fixed = {
    currency: text,
    location_id: text,
    note: { enum: ["a"] },
    description: { ...text, pattern: "^\\d$" },
  };
  const { request, said } = posting(taking(having(fixed)));
  expect(request.body).toEqual({ currency: "USD", location_id: "string", note: "a", description: "1" });
  expect(said).toContain("may lack: /location_id");
  expect(said).toContain("cannot run yet");
  expect(written({ "/a": { delete: {} } }).request).toEqual({ method: "DELETE", path: "/a" });
});

test("an id that the caller makes up is new for each call", () => {
  expect(posting(taking(having({ note: text, external_id: text }))).request.body.external_id).toBe("{{uuid}}");
});

test.for([
  ["nothing fits", taking(having({ note: text, n: { type: "integer", minimum: 2, maximum: 1 } })), "Correct /n"],
  ["it is a string", taking(text), "not an object or a list"],
  ["it is a file", taking(text, "application/pdf"), "application/pdf, which onceproof cannot write"],
  ["a pattern is not JavaScript's", taking(having({ a: { ...text, pattern: "(?P<a>x)" } })), "not checked"],
])("a body gets a warning where %s", ([, post, warning]) => {
  expect(posting(post).said).toContain(warning);
});

const tagged = having({ note: text, tags: { type: "array", items: text } });
const FORM = "application/x-www-form-urlencoded";
test.for([
  [taking(tagged, "application/vnd.api+json"), { contentType: "application/vnd.api+json" }],
  [taking(tagged, "multipart/form-data"), { encoding: "multipart", lists: "repeat" }],
  [taking(tagged, FORM), { encoding: "form", lists: "repeat" }],
  [taking(tagged, FORM, { encoding: { tags: { explode: false } } }), { encoding: "form", lists: "comma" }],
  [taking(tagged, FORM, { encoding: { tags: { style: "deepObject" } } }), { encoding: "form" }],
  [taking(tagged, "text/xml"), { encoding: "xml", contentType: "text/xml" }],
  [
    { parameters: [{ name: "tags", in: "formData", required: true, type: "array", items: text }] },
    { encoding: "form", lists: "comma" },
  ],
])("a body is written as its media type says: %#", ([post, expected]) => {
  const { method, path, body, ...media } = posting(post).request;
  expect(media).toEqual(expected);
});

test("required parameters take their examples, and all schemes of a requirement are sent", () => {
  const parameters = [
    KEY,
    { name: "Version", in: "header", required: true, examples: { a: { value: "2024-01" } } },
    { name: "tag", in: "query", required: true, schema: { type: "array" }, example: ["a b", "c"] },
    { name: "region", in: "cookie", required: true, example: "eu" },
    { name: "size", in: "query", required: true, schema: { type: "integer", minimum: 5, exclusiveMinimum: true } },
  ];
  const securitySchemes = {
    token: { type: "http", scheme: "bearer" },
    session: { type: "apiKey", in: "cookie", name: "sid" },
    project: { type: "apiKey", in: "query", name: "key" },
  };
  const security = [{}, { token: [], session: [], project: [] }];
  const { request, apps, said } = posting({ parameters, ...noted }, { security, components: { securitySchemes } });
  expect([request.path, request.headers]).toEqual([
    "/things?tag=a%20b&tag=c&size=6&key={{auth_key}}",
    { Version: "2024-01" },
  ]);
  expect(apps).toEqual([
    {
      key: variable("ONCEPROOF_APP_KEY"),
      headers: { Authorization: "Bearer {{key}}", Cookie: `sid=${variable("ONCEPROOF_SID_SECRET")}; region=eu` },
      vars: { auth_key: variable("ONCEPROOF_KEY_SECRET") },
    },
  ]);
  expect(said).toBe("POST /things: The value of the required query parameter size is made up.");
});

test("a path's own server gives its base path, by which a run still finds the operation", () => {
  const servers = [{ url: "https://{host}/{api-version}", variables: { "api-version": { default: "v3" } } }];
  const paths = { "/a": { post: noted }, "/b": { servers, post: { operationId: "b", ...noted } } };
  const more = { servers: [{ url: "https://api.shop.test/v1/" }] };
  expect(written(paths, more).url).toBe("http://127.0.0.1:8080/v3");
  const { url, operations, document } = written(paths, more, true);
  expect([url, operations["post-a"].path, operations.b.path]).toEqual(["http://127.0.0.1:8080", "/v1/a", "/v3/b"]);
  expect([findOperation(document, "POST", "/v3/b").operationId, findOperation(document, "POST", "/v1/b")]).toEqual([
    "b",
    undefined,
  ]);
});

test("nested ids come from a chain of requests, and the last one counts a call that has no text", () => {
  const { request, apps } = written({
    "/shops/{shop}/customers": {
      post: { ...taking(having({ idempotency_key: text })), ...giving(having({ customer: having({ id: text }) })) },
    },
    "/shops/{shop}/customers/{id}/cards.json": { post: giving(having({ account_sid: text, sid: text })) },
    "/shops/{shop}/customers/{customerId}/cards/{Sid}.json": { delete: { parameters: [KEY] } },
  });
  const customers = "/shops/{{path_shop}}/customers";
  expect(request).toEqual({
    before: [
      { method: "POST", path: customers, body: { idempotency_key: "{{uuid}}" }, save: { customer_id: "/customer/id" } },
      { method: "POST", path: `${customers}/{{customer_id}}/cards.json`, save: { card_sid: "/sid" } },
    ],
    method: "DELETE",
    path: `${customers}/{{customer_id}}/cards/{{card_sid}}.json`,
    marker: "{{card_sid}}",
  });
  expect(apps).toEqual([{ vars: { path_shop: "1" } }]);
});

test("a link says where an id is, and a body that repeats the id gets it too", () => {
  const links = { edit: { operationId: "edit", parameters: { id: "$response.body#/made/0" } } };
  const data = having({ id: text, attributes: having({ title: text }) });
  const { request, said } = written({
    "/drafts": { post: giving({}, { links }) },
    "/articles/{id}": { patch: { operationId: "edit", parameters: [KEY], ...taking(having({ data })) } },
  });
  expect([request.before[0].save, request.body, said]).toEqual([
    { article_id: "/made/0" },
    { data: { id: "{{article_id}}", attributes: { title: "{{marker}}" } } },
    "",
  ]);
});

test("no text of a document becomes a variable or a placeholder", () => {
  const bad = `${variable("HOME")} {{{{key}}}}`;
  const parameters = ["header", "query", "cookie", "path"].map((where) => ({
    name: "p",
    in: where,
    required: true,
    example: bad,
  }));
  const post = { parameters, ...taking(having({ a: { ...text, default: bad } }), `application/${bad}+json`) };
  const { document, said, ...config } = written({ "/a/{p}/{{key}}": { post } }, { servers: [{ url: `/${bad}` }] });
  expect(JSON.stringify(config)).not.toMatch(/(?<!\$)\$\{HOME|\{\{key/);
  expect(config.request.body.a).toBe(`$${variable("HOME")} key`);
});

test("a resource's own id is taken before a deeper field with the parameter's name, and an empty DELETE body is left out", () => {
  const { request } = written({
    "/invoices": { post: giving(having({ from_invoice: having({ invoice: text }), id: text })) },
    "/invoices/{invoice}": { delete: taking(having({}), FORM) },
  });
  expect([request.before[0].save, request.body]).toEqual([{ invoice: "/id" }, undefined]);
  const requestBody = { ...taking(having({})).requestBody, required: true };
  expect(written({ "/a": { delete: { requestBody } } }).request.body).toEqual({});
});
