import { randomUUID } from "node:crypto";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { text } from "node:stream/consumers";
import { expect } from "vitest";
import { run } from "../api/run.ts";
import { test } from "../testing/machine.ts";
import { ruleOf } from "../testing/targets.ts";

const SETUP_CODE = 90_817;
/** In every token, and in every PIN that `before` saves. */
const SECRET_PATTERN = new RegExp(`.{0,40}(hush7|(?<![\\w.:])(${SETUP_CODE}|07\\d{3})(?!\\w)).{0,20}`, "g");

const createConfig = (url) => ({
  contract: "generic",
  url,
  apps: [{ headers: { "X-Step": "{{step}}" } }],
  setup: [{ path: "/login", save: { step: "/value" } }],
  request: {
    before: [{ path: "/cards", save: { card: "/id", pin: "/pin", link: "/link" } }],
    path: "/cards/{{card}}/orders?step={{step}}",
    body: { reference: "{{marker}}", step: "{{step}}", pin: "{{pin}}", link: "{{link}}", amount: 100 },
  },
  override: { retention: { seconds: 86_400, bound: "at-least" } },
});

/** Echoes each request, with reset links. It replays unless `ignoresKeys`, and refuses all orders if `isRefusing`. */
function createService({ ignoresKeys = false, isRefusing = false } = {}) {
  const records = new Map();
  let cardCount = 0;
  const createToken = () => `hush7${randomUUID().replaceAll("-", "")}`;
  return async (request, response) => {
    const body = await text(request);
    if (request.url === "/login") return response.end(JSON.stringify({ value: SETUP_CODE }));
    if (request.url === "/cards") {
      const pin = `0${7000 + cardCount++}`;
      const link = `https://app.test/r/${createToken()}`;
      return response.end(JSON.stringify({ id: 1000 + cardCount, pin, link }));
    }
    const key = (!ignoresKeys && request.headers["idempotency-key"]) || randomUUID();
    if (!records.has(key)) records.set(key, { id: randomUUID().replaceAll("-", ""), token: createToken(), body });
    const { id, token, body: firstBody } = records.get(key);
    if (firstBody !== body) return response.writeHead(422).end("{}");
    const headers = {
      location: `/orders/${id}`,
      link: `<https://app.test/r/${token}x>; rel="edit"`,
      "x-echo": request.headers["x-step"],
    };
    const result = { id, reset: `https://app.test/account/${token}`, echo: JSON.parse(body), url: request.url };
    response.writeHead(isRefusing ? 422 : 201, headers);
    response.end(JSON.stringify(result).replaceAll("/", "\\/"));
  };
}

test.concurrent("no output has a link's token or a saved code, and ids stay", async ({ host, cli, file, folder }) => {
  const config = file("config.json", createConfig(await host(createService({ ignoresKeys: true }))));
  const flags = ["--only", "carrier,replay,expiry.kept", "--planted", "out/keys.json", "--out", "out"];
  const { code, output } = await cli(["run", "--config", config, ...flags], { env: { GITHUB_ACTIONS: "true" } });
  const files = readdirSync(`${folder}/out`).map((name) => readFileSync(`${folder}/out/${name}`, "utf8"));
  expect(code).toBe(1);
  expect(files).toHaveLength(5);
  expect([output, ...files].flatMap((content) => content.match(SECRET_PATTERN) ?? [])).toEqual([]);

  const report = JSON.parse(readFileSync(`${folder}/out/report.json`, "utf8"));
  const [{ request, reply, inexact }] = ruleOf(report, "carrier.header").scenarios[0].events;
  const { id, echo } = JSON.parse(reply.body);
  expect(id).toMatch(/^[\da-f]{32}$/);
  expect(reply.headers.location).toBe(`/orders/${id}`);
  expect(echo).toMatchObject({ reference: expect.stringMatching(/^[a-z\d]{16}$/), amount: 100 });
  expect(request.url).toMatch(/\/cards\/1\d{3}\/orders\?step=\$\{ONCEPROOF_APP_STEP\}$/);
  expect(inexact).toBeUndefined();
});

test.concurrent("a planted key has no saved code or token, and does not fail a later run", async ({ host, folder }) => {
  const planted = `${folder}/keys.json`;
  const options = { config: createConfig(await host(createService())), planted, only: ["expiry.kept"] };
  await run(options);
  const stored = readFileSync(planted, "utf8");
  expect(JSON.parse(stored).beds[0].keys).toHaveLength(1);
  expect(stored.match(SECRET_PATTERN)).toBeNull();

  const plantedAt = new Date(Date.now() - 85_200_000).toISOString();
  writeFileSync(planted, stored.replace(/(?<="(sentAt|answeredAt)": ")[^"]+/g, plantedAt));
  expect(ruleOf(await run(options), "expiry.kept").status).toBe("untested");
});

test.concurrent("an error message has no saved code or token", async ({ host }) => {
  const error = await run({ config: createConfig(await host(createService({ isRefusing: true }))) }).catch(String);
  expect(error).toContain("ONCEPROOF_APP_STEP");
  expect(error.match(SECRET_PATTERN)).toBeNull();
});

test.concurrent("a saved code that equals a field of the body does not hide a fault in that field", async ({
  host,
}) => {
  const records = new Map();
  const ignoresAmount = async (request, response) => {
    if (request.url === "/login") return response.end('{"otp":4821}');
    const { amount, ...fields } = JSON.parse(await text(request));
    const key = request.headers["idempotency-key"] ?? randomUUID();
    if (!records.has(key)) records.set(key, { id: randomUUID(), fingerprint: JSON.stringify(fields) });
    const { id, fingerprint } = records.get(key);
    response.writeHead(fingerprint === JSON.stringify(fields) ? 201 : 422).end(JSON.stringify({ id }));
  };
  const config = {
    contract: "generic",
    url: await host(ignoresAmount),
    setup: [{ path: "/login", save: { otp: "/otp" } }],
    request: { path: "/orders", body: { reference: "{{marker}}", amount: 4821 } },
  };
  expect(ruleOf(await run({ config, only: ["body.different"] }), "body.different").status).toBe("fail");
});

test.concurrent("a crashed target's log has no saved code or token", async ({ cli, file }) => {
  file(
    "server.cjs",
    `require("node:http").createServer((request, response) => {
      if (request.url === "/login") return response.end(JSON.stringify({ value: ${SETUP_CODE} }));
      if (!request.url.startsWith("/orders")) return response.end();
      console.error("sent ${SETUP_CODE} and https://app.test/r/hush7Zq81xv0PmK3w by SMS");
      process.exit(3);
    }).listen(process.env.PORT, "127.0.0.1");`,
  );
  const request = { path: "/orders", body: { reference: "{{marker}}" } };
  const config = { ...createConfig(), request, start: `"${process.execPath}" server.cjs` };
  const { output } = await cli(["run", "--config", file("config.json", config)]);
  expect(output).toMatch(/sent \$\{ONCEPROOF_APP_STEP\} and https:\/\/app.test\/r\/\$\{HIDDEN_1\} by SMS/);
  expect(output.match(SECRET_PATTERN)).toBeNull();
});
