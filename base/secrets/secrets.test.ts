import fc from "fast-check";
import { expect, test } from "vitest";
import { forMarkup } from "../../reports/escape.ts";
import { Secrets } from "./secrets.ts";

const HIDDEN = ["$", "{KEY}"].join("");
const secretsOf = (value) => {
  const secrets = new Secrets();
  secrets.add("KEY", value);
  return secrets;
};

test("a secret is hidden however a target spells it", () => {
  const spellings = [
    String,
    (text) => JSON.stringify(text).slice(1, -1),
    encodeURIComponent,
    forMarkup,
    (text) => text.toUpperCase(),
  ];
  const secret = fc.stringMatching(/^[a-z][!-~]{11,40}[a-z]$/);
  const isHidden = (value, spell) => secretsOf(value).hide(`1 ${spell(value)} 2`) === `1 ${HIDDEN} 2`;
  fc.assert(fc.property(secret, fc.constantFrom(...spellings), isHidden), { seed: 1, numRuns: 300 });
});

test.for(["", "u:", "us:", "use:"])("a secret is hidden inside base64, after %j", (prefix) => {
  const hidden = secretsOf("correct-horse-battery").hide(btoa(`${prefix}correct-horse-battery`));
  expect(hidden.replace(HIDDEN, "").length).toBeLessThan(13);
});

test("a text is hidden before it is cut", () => {
  expect(secretsOf("correct-horse-battery").excerpt(`${"x".repeat(10)}correct-horse-battery and on`, 18)).toBe(
    `${"x".repeat(10)}${HIDDEN} a…`,
  );
});

test("a short secret is hidden only as a whole word, hiding twice changes nothing, and restoring undoes it", () => {
  const secrets = secretsOf("KEY");
  expect(secrets.hide("Key KEY, MONKEY")).toBe(`Key ${HIDDEN}, MONKEY`);
  expect(secrets.hide(secrets.hide("a KEY"))).toBe(`a ${HIDDEN}`);
  expect(secrets.restore(secrets.hide("a KEY"))).toBe("a KEY");
});

const S = "Zq81xv0PmK3w";
const JWT = "eyJhbGciOiJub25lIn0.eyJzdWIiOiJtYWRlLXVwIn0.c2ln";

test.for([
  '{"access_token":"@"}',
  '{"a":[{"b":{"clientSecret" : "@"}}]}',
  '{"id":1,"refresh_token":"@',
  '{\n  "api_keys": [\n    "@",\n    "@"\n  ]\n}',
  '{"client_secret":{"expires_at":1,"value":"@"}}',
  '[{"name":"X-Api-Key","value":"@"}]',
  String.raw`{"raw":"{\"password\":\"@\",\"a\":1}"}`,
  String.raw`{"url":"https:\/\/h.test\/f?a=1\u0026sig=@\u0026b=2"}`,
  '{"SecretAccessKey":"@","SessionToken":"@"}',
  "a=1&user%5Bpassword%5D=@&b=2",
  "a=1&card[token]=@",
  "/back?to=https%3A%2F%2Fh.test%3Ftoken%3D@%26a%3D1",
  "https://h.test/f?X-Amz-Signature=@&X-Amz-Date=1#access_token=@",
  '<r><Id>1</Id><aws:SessionToken kind="x">@</aws:SessionToken></r>',
  "<password><![CDATA[@]]></password>",
  '<login api-key="@"/><input name="csrf_token" value="@">',
  "{&quot;token&quot;:&quot;@&quot;}",
  "env: { STRIPE_KEY: '@', PORT: '80' }",
  "DB_PASS=@ node x --token @ --api-key=@ --password '@'",
  "cannot reach postgres://shop:@@db.test:5432/shop or redis://:@@127.0.0.1",
  "authorization: Bearer @\nSet-Cookie: @\npassword: @ was refused",
])("a secret that nobody named is hidden in %j, and nothing else is", (text) => {
  const secrets = new Secrets();
  const withValue = (value) => text.replace(/@(@?)/g, (_, at) => value + at);
  const hidden = secrets.hide(withValue(S));
  expect(hidden).toBe(withValue(["$", "{HIDDEN_1}"].join("")));
  expect(secrets.hide(hidden)).toBe(hidden);
});

test.for([
  ["sk", "live", "madeUp0123456789"].join("_"),
  ["ghp", "madeUp0123456789madeUp0123456789"].join("_"),
  "pi_3Mt_secret_madeUp0123",
  JWT,
  ["-----BEGIN", "PRIVATE KEY-----\nbWFkZSB1cA==\n-----END PRIVATE KEY-----"].join(" "),
])("a token is known by its shape: %#", (token) => {
  expect(new Secrets().hide(`refused ${token}!`)).toMatch(/^refused \$\{HIDDEN_1\}!$/);
});

test.for([
  `{"id":"ord_${S}${S}","key":"${S}${S}","idempotency_key":"${S}${S}","idempotencyToken":"${S}"}`,
  `{"checkout_session_id":"cs_${S}","token_id":"${S}","token_type":"Bearer","author":"${S}","passenger":"${S}"}`,
  '{"code":"idempotency_key_required","message":"Use a short idempotency key: letters, numbers, dot, or dash."}',
  '{"errors":{"password":["is too short"],"token":"required"},"max_tokens":1000,"secret":null,"auth":true}',
  `Idempotency-Key: ${S}${S}; Idempotent-Replayed: true`,
  "scope.token: the contract is silent here. Invalid token: please sign in. Basic authentication failed.",
  "http://127.0.0.1:8080/a@b node x --token $TOKEN --key-file a.pem Bearer {{key}}",
])("evidence stays: %s", (text) => {
  expect(new Secrets().hide(text)).toBe(text);
});

test("the key stays under any name that its contract gives it, and wherever it is echoed", () => {
  const secrets = new Secrets();
  secrets.spareName("ClientToken");
  secrets.spare(`k${S}`);
  const text = `{"client_token":"${S}","token":"k${S}"}`;
  expect([secrets.hide(text), secrets.hideNamed("x-token", `k${S}`)]).toEqual([text, `k${S}`]);
});

test("a secret that was seen once is known again with no name, and two are told apart", () => {
  const secrets = new Secrets();
  const cookies = secrets.hideNamed(
    "set-cookie",
    `sid=${S}; Path=/; Expires=Sat, 02 Jan 2027 00:00:00 GMT, auth=other, last=ord_12345678`,
  );
  expect(secrets.hide(`${cookies} /s/${S}. ord_12345678`).replaceAll("$", "")).toBe(
    "sid={HIDDEN_1}; Path=/; Expires=Sat, 02 Jan 2027 00:00:00 GMT, auth={HIDDEN_2}, last={HIDDEN} /s/{HIDDEN_1}. ord_12345678",
  );
});

test("a document keeps its structure and its placeholders", () => {
  const kept = { auth: { Authorization: "Bearer {{key}}" }, levels: { "scope.token": "must" }, amount: 100 };
  const hidden = new Secrets().hideIn({ ...kept, password: { type: "string", example: "open sesame" } });
  expect(hidden).toEqual({ ...kept, password: { type: "string", example: expect.stringContaining("HIDDEN") } });
});

test("a request is restored to the byte, however its secrets are written in it", () => {
  const isRestored = (one, other) => {
    const secrets = secretsOf(one);
    secrets.add("KEY", other);
    const text = `/a?b=${encodeURIComponent(one)} ${JSON.stringify({ one, other })} ${btoa(one)}`;
    const hidden = secrets.hideToRestore(text);
    return !hidden.includes(one) && secrets.restore(hidden) === text;
  };
  const secret = fc.stringMatching(/^[a-z][ -~]{11,40}[a-z]$/);
  fc.assert(fc.property(secret, secret, isRestored), { seed: 1, numRuns: 300 });
});

test("a secret of 30,000 characters is hidden", () => {
  const secret = Array.from({ length: 6000 }, (_, at) => `${at}/`.padStart(5, "a")).join("");
  expect(secretsOf(secret).hide(secret).replaceAll(HIDDEN, "")).toBe("");
});

test.for([
  ...["token", "token=", "a_key=", '"token":"', "token:{", "<token ", "<token>", "--token ", 'token\\":\\"\\'],
  ...["://a:", "eyJaaaaaaaa", "eyJaaaaaaaa-", "pi_", "Bearer ", "cookie: ", '"keys":["a",', "\\", " ", "token={{"],
])("half a megabyte of %j takes linear time", (piece) => {
  const start = performance.now();
  secretsOf(S).hide(piece.repeat(500_000 / piece.length));
  expect(performance.now() - start).toBeLessThan(3000);
});
