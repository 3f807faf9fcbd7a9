import { expect, test } from "vitest";
import { Secrets } from "../../base/secrets/secrets.ts";
import { loadContract } from "../../spec/load.ts";
import { addLiterals } from "./secrets.ts";
import { resolveSettings } from "./settings.ts";
import { addVariable } from "./variables.ts";

const isHidden = (secrets, text) => secrets.hide(text) !== text;

test.for([
  ["MY_JWT", "aaa.bbb.ccc-1", true],
  ["ANYTHING", "swordfish", true],
  ["DB_PASSWORD", "12345678", true],
  ["BLOB", "/Zq81xv0PmK3wZq81xv0PmK3w/abc", true],
  ["DATABASE_URL", "postgres://shop:hunter2@db.test/shop", true],
  ["HOOK", "https://h.test/hooks/Zq81xv0PmK3wZq81xv0PmK3w", true],
  ["AUTH_URL", "https://auth.example.test/v1?a=1", false],
  ["TARGET", "api.example.test:8443", false],
  ["SINK", "127.0.0.1:9090", false],
  ["AMOUNT", "100000000", false],
  ["KEY_FILE", "/etc/ssl/client.pem", false],
  ["KEY_HEADER", "Idempotency-Key", false],
  ["ID", "app-a", false],
])("the variable %s=%s is a secret: %s", ([name, value, expected]) => {
  const secrets = new Secrets();
  addVariable(secrets, name, value);
  expect(isHidden(secrets, value)).toBe(expected);
});

test("the secrets that a request spells out are known by their values alone", () => {
  const { secrets } = resolveSettings(
    {
      contract: "generic",
      override: { key: { field: "client_token" } },
      apps: [{ vars: { password: "from-vars", plain: "by-its-place", user: "tenant-a" } }],
      request: {
        path: "/orders?sig=in%2Fpath&key=map-key&page=first&idempotency_key=not-secret",
        body: {
          reference: "{{marker}}",
          client_token: "an-example",
          user: "{{user}}",
          auth: { api_key: "in-body", tokens: ["in-list"], secret: "{{plain}}", otp: 123456 },
          callback: "https://h.test/?token=in-url",
          key: "colour",
        },
      },
    },
    ".",
  );
  const secret = ["from-vars", "by-its-place", "in/path", "map-key", "in-body", "in-list", "123456", "in-url"];
  const plain = ["tenant-a", "first", "not-secret", "an-example", "colour"];
  expect([...secret, ...plain].filter((text) => isHidden(secrets, text))).toEqual(secret);
});

test("what a command holds, reads or inherits is known, for its log may echo any of it", () => {
  const secrets = new Secrets();
  const start = `A_KEY='two words' MODE=development DB=pg://u:in-url@h node x --token in-flag $READ; curl -u me:in-curl`;
  const env = { READ: "read-by-it", SMTP_PASS: "inherited", CACHE: "redis://:in-env-url@h", EDITOR: "some-editor" };
  addLiterals(secrets, { start }, loadContract("generic").contract, { ...env, SSH_AUTH_SOCK: "/run/agent" });
  const secret = ["two words", "in-url", "in-flag", "in-curl", "read-by-it", "inherited", "in-env-url"];
  const plain = ["development", "some-editor", "/run/agent", "node x"];
  expect([...secret, ...plain].filter((text) => isHidden(secrets, text))).toEqual(secret);
});
