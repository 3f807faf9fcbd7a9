import { expect } from "vitest";
import { test } from "../../testing/machine.ts";
import { readConfig } from "./read.ts";
import { resolveSettings } from "./settings.ts";
import { isLoopback } from "./urls.ts";

const env = (name) => `\${${name}}`;
const CLEAN = `url: http://127.0.0.1:8080/base\napps:\n  - { id: app-a, key: "${env("KEY")}", recipients: [qa-1, qa-2] }\n`;
const settingsOf = (path, variables = { KEY: "s3cret-key" }) => {
  const { urls, apps, addressing } = resolveSettings(readConfig(path, variables).config, ".");
  return { urls, apps, reached: addressing.about };
};

test.for([
  ["a BOM", `\uFEFF${CLEAN}`],
  ["CRLF", CLEAN.replaceAll("\n", "\r\n")],
  ["CR", CLEAN.replaceAll("\n", "\r")],
  ["a slash at the end of the URL", CLEAN.replace("/base", "/base/")],
  ["the operation's path in the URL", CLEAN.replace("/base", "/base/api/v1/notifications")],
  ["a key with nothing after it", `${CLEAN}sink:\n`],
  [
    "JSON with comments",
    `// QA\n{\n  // the "url": of it\n  "url": "http://127.0.0.1:8080/base", /* a */\n  "apps": [{ "id": "app-a", "key": "${env("KEY")}", // b\n "recipients": ["qa-1", "qa-2"] }],\n}`,
  ],
  ["a bundled contract's name in capitals", `${CLEAN}contract: Xulo`],
  [
    "JSON",
    JSON.stringify(
      { url: "http://127.0.0.1:8080/base", apps: [{ id: "app-a", key: env("KEY"), recipients: ["qa-1", "qa-2"] }] },
      null,
      "\t",
    ),
  ],
])("a config with %s reads like a clean one", ([, text], { file }) => {
  expect(settingsOf(file("saved.yaml", text))).toEqual(settingsOf(file("clean.yaml", CLEAN)));
});

test.for(["12345", "007", "1e3", "0x1F", "1.10", "12345678901234567890123", "true"])(
  "the app id %s stays as it was typed",
  (id, { file }) => {
    const { apps, reached } = settingsOf(file("config.yaml", `apps: [{ id: ${id}, key: ${id}, recipients: [${id}] }]`));
    expect([apps[0], reached]).toMatchObject([{ vars: { id }, key: id }, id]);
  },
);

test("a variable's value stays text, and a command's variables are left to the shell", ({ file }) => {
  const text = `start: node app.js ${env("PORT")}\nrateLimit: { requests: "${env("N")}", seconds: 60 }\napps:\n  - key: ${env("KEY")}\n    id: $${env("KEPT")}`;
  const { config } = readConfig(file("config.yaml", text), { KEY: "a: [b] # c", N: "600" });
  expect(config).toEqual({
    start: `node app.js ${env("PORT")}`,
    rateLimit: { requests: 600, seconds: 60 },
    apps: [{ key: "a: [b] # c", id: env("KEPT") }],
  });
});

test.for([
  [`${CLEAN}ratelimit: 5`, ':4: unknown key "ratelimit"'],
  ["apps:\n  - id: a\n    kee: b", ':3: unknown key "apps[0].kee"'],
  ["clock:\n  ulr: /clock", ':2: unknown key "clock.ulr"'],
  ["rateLimit: { requests: many, seconds: 60 }", ":1: rateLimit.requests: expected a number"],
  ["clock: real", 'clock: expected "faketime" or "redis" or object'],
  [`\nurl: ${env("UNSET")}`, ":2: the environment variable UNSET"],
  ["url: a\nurl: b", ":2: the config is not valid YAML"],
  ["apps:\n\t- key: hunter2", ":2: the config is not valid YAML"],
  [`apps: [{ key: ${env("KEY")} }]`, "in quotes"],
  [`${CLEAN}contract:\n`, ":4: `contract` has no value"],
  ['{\n"contract": null }', ":2: `contract` has no value"],
  ['contract: ""', ":1: `contract` has no value"],
  ["apps:\n  - key: hunter2 // of QA", ":2: a comment in YAML starts with #"],
  ["{ request: { body: {\n // note\n a: 1 } } }", ":2: a comment in YAML starts with #"],
  ['{\n// note\n"ratelimit": 5 }', ':3: unknown key "ratelimit"'],
  ["", "holds no settings"],
  [Buffer.from(`\uFEFF${CLEAN}`, "utf16le"), "Save it as UTF-8"],
  [`a: ${"[".repeat(50_000)}`, "config"],
  ["url: http://user:hunter2@127.0.0.1\napps: [{ id: a }]", "has credentials in it"],
  ["apps: [{ key: a }]", "or `id` in `apps`"],
  ["contract: generic\nrequest: { path: /o, body: { a: 1 } }", 'has no "{{marker}}"'],
  ["contract: generic\nrequest:\n  body:\n    a: {{marker}}", 'has no "{{marker}}"'],
  ['contract: generic\nrequest: { body: { a: "{{marker}}" }, vary: [/b] }', "names /b"],
  ["override: { inFlight: { wait: 1 } }", 'unknown key "inFlight.wait"'],
  ["override: { levels: { flite: must } }", '"flite"'],
])("a broken config is named: %#", ([text, message], { file }) => {
  const read = () => settingsOf(file("config.yaml", text));
  expect(read).toThrow(expect.objectContaining({ name: "Problem", message: expect.stringContaining(message) }));
  expect(read).not.toThrow("hunter2");
});

test("a method may be in any case, and a sink may be a bare port", ({ file }) => {
  const { config } = readConfig(file("config.yaml", "sink: 9090\nrequest: { method: post, encoding: Form }"));
  expect(config).toEqual({ sink: "9090", request: { method: "POST", encoding: "form" } });
});

test("loopback is told from the text of a URL alone", () => {
  const hosts = (list) => list.map((host) => isLoopback(`http://${host}/`));
  expect(
    hosts(["localhost", "LOCALHOST:1", "127.0.0.1", "127.9.9.9", "127.1", "[::1]", "[::ffff:127.0.0.1]"]),
  ).not.toContain(false);
  expect(
    hosts(["localhost.example", "127.0.0.1.example", "128.0.0.1", "[::2]", "127.0.0.1@api.example"]),
  ).not.toContain(true);
});
