import { createHash } from "node:crypto";
import { expect, test } from "vitest";
import { Secrets } from "./secrets.ts";

const MASK = ["$", "{HIDDEN_1}"].join("");
const TOKEN = "Zq81xv0PmK3wTn5LbY7c";
const UUID = "3f2b8c1e-9a4d-4e7f-b6a1-5c0d9e8f7a6b";
const MARKER = "k3j9x0q2m8w1z7v4";

test.for([
  '{"link":"https://app.test/reset/@"}',
  '{"link":"https://app.test/r/@/edit?lang=en"}',
  '{"link":"https://app.test/files/@.pdf"}',
  '{"link":"https://app.test/a?t=@&lang=en"}',
  '{"link":"https://app.test/a?@"}',
  '{"link":"https://app.test/a#@"}',
  '{"link":"https://app.test/#/welcome/@"}',
  '{"link":"/welcome/@","id":"ord_1"}',
  '{"link":"myapp://open/@"}',
  String.raw`{"link":"https:\/\/app.test\/r\/@"}`,
  String.raw`{"link":"https:\u002F\u002Fapp.test\u002Fr?a=1\u0026t\u003d@"}`,
  String.raw`{"raw":"{\"link\":\"https:\\\/\\\/app.test\\\/r\\\/@\"}"}`,
  String.raw`{"mail":"Hello,\nhttps://app.test/r/@\nBye"}`,
  "next=https%3A%2F%2Fapp.test%2Fr%2F@%3Fa%3D1&b=2",
  "https://app.test/go?next=https%253A%252F%252Fapp.test%252Fr%252F@",
  "https://app.test/go?next=%2Fwelcome%2F@",
  '<a href="https://app.test/a?b=1&amp;t=@">Open</a>',
  "<link>https:&#x2F;&#x2F;app.test&#x2F;r&#x2F;@</link>",
  '<https://app.test/r/@>; rel="next", </orders>; rel="up"',
  "/r/@",
  "Go to https://app.test/r/@.",
  "(see https://app.test/r/@), or",
  "GET /r/@ 200",
  "mailed /reset/@ to the user",
])("a token is masked in %s", (template) => {
  const secrets = new Secrets();
  const masked = secrets.hide(template.replace("@", TOKEN));
  expect(masked).toBe(template.replace("@", () => MASK));
  expect(secrets.hide(masked)).toBe(masked);
});

test.for([
  ["https://app.test/password-reset/@", UUID],
  ["https://app.test/r/@", UUID],
  ['{"reset_url":"https://app.test/users/@"}', UUID],
  ["https://app.test/verify/@", "48213"],
  ["https://app.test/invite/@", "aB3xK9"],
  ["https://app.test/reset/@", "qwhzkxvbnmtrplsd"],
  ["https://app.test/reset/@", "rst_Zq81xv0PmK3w"],
  ["https://app.test/reset/MQ/@/", "c3k2ab-8f14e45fceea167a5a36dedd4bea2543"],
  ["https://app.test/callback?code=@", "482133"],
  ["https://app.test/a?t=@&b=1", "Zq81%2Fxv0%2BPmK3wTn5Lb%3D%3D"],
])("%s is masked with the token %s", ([template, token]) => {
  expect(new Secrets().hide(template.replace("@", token))).toBe(template.replace("@", () => MASK));
});

test.for(["hex", "base64url"])("each of 2,000 tokens of 128 bits in %s is masked", (encoding) => {
  const tokens = Array.from({ length: 2000 }, (_, seed) => createHash("md5").update(String(seed)).digest(encoding));
  const leaked = tokens.filter((token) => new Secrets().hide(`https://app.test/r/${token}`).includes(token));
  expect(leaked).toEqual([]);
});

test.for([
  `/orders/${UUID}`,
  `https://api.test/v1/charges/ch_${TOKEN}/confirm`,
  "/v2/payments/01ARZ3NDEKTSV4RRFFQ69G5FAV",
  "/api/users/507f1f77bcf86cd799439011/orders/9007199254740993",
  `{"id":"${TOKEN}","self":"https://api.test/o/${TOKEN}"}`,
  `{"self":"/invitations/${UUID}","id":"${UUID}"}`,
  `<order><orderId>${TOKEN}</orderId><self>/o/${TOKEN}</self></order>`,
  `https://api.test/o?order_id=${TOKEN}&idempotency_key=${UUID}`,
  `https://api.test/confirm/${MARKER}?ref=order-${MARKER}`,
  "https://datatracker.ietf.org/doc/html/draft-ietf-httpapi-idempotency-key-header-06#section-2.7",
  "https://docs.test/v1beta1/errors/IdempotencyKeyInUse?since=2027-01-08T17:00:00Z&code=IDEMPOTENCY_CONFLICT",
  "https://app.test/auth/reset-password/oauth2callback",
  "onceproof run --config /tmp/token-test-Ab3dE9xk2Lq0/config.json",
  'File "/tmp/Ab3dE9xk2Lq0Zz/app.py", line 3',
  "onceproof run --config /ci/reset-Ab3dE9xk2Lq0/config.json",
  "/auth/accounts/12345678/orders",
  "application/vnd.api+json; text/html",
])("evidence stays readable: %s", (text) => {
  const secrets = new Secrets();
  secrets.spare(MARKER);
  expect(secrets.hide(text)).toBe(text);
});

test("a token is masked where it is echoed without its URL", () => {
  const secrets = new Secrets();
  secrets.hide(`https://app.test/reset/${TOKEN}`);
  expect(secrets.hide(`{"value":"${TOKEN}"}`)).toBe(`{"value":"${MASK}"}`);
});

test("an id that a URL had first is readable once a response declares it", () => {
  const secrets = new Secrets();
  secrets.hide(`{"see":"/o/${TOKEN}"}`);
  expect(secrets.hide(`{"id":"${TOKEN}"}`)).toBe(`{"id":"${TOKEN}"}`);
});

test.for([
  "/",
  "/a1",
  "?a=",
  "%2F",
  "://",
  '"/',
  "a://b/",
  "=/",
  "/aaaaAaaa",
  "\\/",
  '"id":"',
  "?a=/aaa",
  "a.",
  "/r/a1b2c3d4e5f6",
])("half a megabyte of %j is scanned within the test's timeout", (piece) => {
  expect(new Secrets().hide(`${piece.repeat(500_000 / piece.length)} https://a.test/r/${TOKEN}`)).not.toContain(TOKEN);
});
