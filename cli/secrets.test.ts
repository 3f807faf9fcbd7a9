import { randomUUID } from "node:crypto";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { text } from "node:stream/consumers";
import { expect } from "vitest";
import { run } from "../api/run.ts";
import { test } from "../testing/machine.ts";
import { ruleOf } from "../testing/targets.ts";

const variable = (name) => `\${${name}}`;
/** Every made-up secret here has this in it. */
const TELL = /hush/i;
const REQUEST = {
  path: "/orders?sig=hush%2Fsig&via={{via}}",
  body: { reference: "{{marker}}", amount: 100, api_key: 'hush "in" body', note: "{{via}}" },
  vary: ["/amount"],
};
const configOf = (url, via) => ({
  contract: "generic",
  url,
  apps: [{ key: "hush-app-key", vars: { via, token: via } }],
  request: REQUEST,
  override: { retention: { seconds: 86_400, bound: "at-least" } },
});

/** A server that honours keys, and refuses a repeat that differs by a byte. */
function server(replyTo) {
  const records = new Map();
  const listener = async (request, response) => {
    const sent = `${request.url} ${await text(request)}`;
    const key = request.headers["idempotency-key"] ?? randomUUID();
    if (!records.has(key)) records.set(key, { sent, ...replyTo(sent, randomUUID()) });
    const { headers, body, sent: first } = records.get(key);
    if (first !== sent) return response.writeHead(422).end("{}");
    response.writeHead(201, headers).end(JSON.stringify(body));
  };
  return Object.assign(listener, { records });
}

test.concurrent("no output has a secret of a request's or a reply's", async ({ host, cli, file, folder }) => {
  const leaky = server((sent, id) => ({
    headers: {
      "set-cookie": [`sid=hush-${id}; HttpOnly`],
      "x-auth-token": "hush-header",
      location: `/o?sig=hush${id}`,
    },
    body: { id: `ord_${id}`, access_token: `hush-${id}`, intent: { client_secret: "hush-client" }, sent },
  }));
  const config = file("config.json", configOf(await host(leaky), variable("MY_VALUE")));
  const env = { MY_VALUE: "hush/variable+1", GITHUB_ACTIONS: "true" };
  const flags = ["run", "--config", config, "--planted", "o/keys.json", "--suggest", "o/contract.yaml", "--out", "o"];
  const outputs = [(await cli([...flags, "--dry-run"], { env })).output, (await cli(flags, { env })).output];
  const files = readdirSync(`${folder}/o`).map((name) => readFileSync(`${folder}/o/${name}`, "utf8"));

  expect(files).toHaveLength(6);
  expect([...outputs, ...files].flatMap((one) => one.match(/.{0,40}hush.{0,20}/i) ?? [])).toEqual([]);
  const { events } = ruleOf(JSON.parse(readFileSync(`${folder}/o/report.json`, "utf8")), "carrier.header").scenarios[0];
  const [{ request, reply }] = events;
  expect(JSON.parse(reply.body).id).toBe(leaky.records.get(request.headers["idempotency-key"]).body.id);
});

test.concurrent("a dead target's command and log show no secret", async ({ cli, file }) => {
  const log = 'echo "$STRIPE_KEY $MAIL_PASSWORD $DB" access_token=$(echo hsuh-1234 | rev)';
  const start = `export STRIPE_KEY=hush-stripe DB=postgres://shop:hush-db@127.0.0.1/shop; ${log}; exit 3 --token hush-flag`;
  const flags = ["run", "--config", file("config.json", { start })];
  const env = { MAIL_PASSWORD: "hush-inherited" };
  const [dead, plan] = [await cli(flags, { env }), await cli([...flags, "--dry-run"], { env })];
  expect(dead.stderr).toContain(`${variable("STRIPE_KEY")} ${variable("MAIL_PASSWORD")} postgres://shop:`);
  expect(plan.stdout).toContain(`STRIPE_KEY=${variable("STRIPE_KEY")}`);
  expect(dead.output + plan.output).not.toMatch(TELL);
});

test.concurrent("an error in the config does not show a variable's secret", async ({ cli, file }) => {
  const config = file("config.json", { url: variable("MIXED_UP") });
  const { stderr } = await cli(["run", "--config", config], { env: { MIXED_UP: "hush-not-a-url" } });
  expect(stderr).toContain(`"${variable("MIXED_UP")}" is not an HTTP URL`);
});

test.concurrent.for([
  ["a token", (_, id) => ({ body: { access_token: `hush-${id}` } })],
  ["a signed Location", (_, id) => ({ headers: { location: `/orders?sig=hush${id}` }, body: {} })],
  ["made of the app's key", (_, id) => ({ body: { id: `hush-app-key.${id}` } })],
])("a planted key is judged rightly where the reply's id is %s", async ([, replyTo], { host, folder }) => {
  const [target, planted] = [server(replyTo), `${folder}/keys.json`];
  const url = await host(target);
  const keptAfterAWhile = async (via = "hush/var 1") => {
    const report = await run({ config: configOf(url, via), planted, only: ["expiry.kept"] });
    const stored = readFileSync(planted, "utf8");
    expect(stored).not.toMatch(TELL);
    const longAgo = new Date(Date.now() - 85_200_000).toISOString();
    writeFileSync(planted, stored.replace(/(?<="(sentAt|answeredAt)": ")[^"]+/g, longAgo));
    return ruleOf(report, "expiry.kept").status;
  };
  expect([await keptAfterAWhile(), await keptAfterAWhile()]).toEqual(["untested", "pass"]);
  expect(await keptAfterAWhile("hush/renewed")).not.toBe("fail");
  target.records.clear();
  expect(await keptAfterAWhile("hush/renewed")).toBe("fail");
});
