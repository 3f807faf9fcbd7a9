import { createRequire } from "node:module";
import pg from "pg";
import { expect } from "vitest";
import { test } from "../../testing/machine.ts";
import { freePort } from "../../testing/ports.ts";
import { configSchema } from "../config/schema.ts";
import { resolveSettings } from "../config/settings.ts";
import { guard } from "../run/guard.ts";
import { withDeployment } from "./deployment.ts";

const settingsOf = (config, folder = ".") =>
  resolveSettings(configSchema.parse({ apps: [{ id: "app", key: "made-up-key" }], start: "true", ...config }), folder);
const POSTGRES = "postgres://shop@127.0.0.1/shop";

/** Answers with its STORE, writes a key there at /set, and dies at /die. */
const TARGET = `const Redis = require(${JSON.stringify(createRequire(import.meta.url).resolve("ioredis"))});
require("node:http").createServer(async ({ url }, response) => {
  if (url === "/die") process.exit(1);
  if (url === "/set") await new Redis(process.env.STORE).set("key", 1, "EX", 100);
  response.setHeader("connection", "close").end(process.env.STORE);
}).listen(process.env.PORT, "127.0.0.1");`;
const get = async (url) => (await fetch(url)).text();

test.for([
  [{ dependencies: { A: POSTGRES }, start: undefined }, "Without `start`"],
  [{ dependencies: { A: "127.0.0.1:5432" } }, "is not a URL with one host"],
  [{ dependencies: { A: "queue://127.0.0.1" } }, "has no port"],
  [{ dependencies: { A: `${POSTGRES}?host=/tmp` } }, "would lead past the relay"],
  [{ dependencies: { PORT: POSTGRES } }, "sets itself"],
  [{ dependencies: { A: { url: POSTGRES, listen: 70_000 } } }, "is no address"],
  [{ effects: { sql: "select $1" } }, "needs a postgres:// URL"],
  [{ dependencies: { A: POSTGRES }, clock: { sql: "select 1" } }, "has no $1"],
  [{ dependencies: { A: POSTGRES, B: POSTGRES }, clock: { sql: "select $1" } }, "Name one in `clock.on`"],
  [{ dependencies: { A: POSTGRES }, effects: { sql: "select $1", on: "B" } }, "names B"],
  [{ dependencies: { A: POSTGRES }, clock: "redis" }, "needs a redis:// URL"],
])("%j is refused", ([config, message]) => {
  expect(() => settingsOf(config)).toThrow(message);
});

test("TLS is split by turns, and passwords are masked", () => {
  const urls = [POSTGRES, `${POSTGRES}?sslmode=verify-full`, "rediss://:p%40ss-word@localhost", "https://[::1]"];
  const { dependencies, secrets } = settingsOf({
    dependencies: Object.fromEntries(urls.map((url, at) => [`D${at}`, url])),
  });
  expect(dependencies.map(({ kind, port }) => `${kind} ${port}`)).toEqual([
    "postgres 5432",
    "tcp 5432",
    "tcp 6379",
    "tcp 443",
  ]);
  expect(secrets.hide("p%40ss-word and p@ss-word")).not.toContain("ss-word");
});

test("a dependency off loopback needs --allow-remote", () => {
  const settings = settingsOf({ dependencies: { A: "redis://cache.invalid" } });
  expect(() => guard(settings, {}, false)).toThrow(/A is at cache.invalid.*--allow-remote/);
  expect(() => guard(settings, {}, true)).not.toThrow();
});

test("an unreachable dependency and a taken port are named", async ({ host }) => {
  const deploy = (A) => withDeployment(settingsOf({ dependencies: { A } }), {}, async () => {});
  await expect(deploy(`redis://127.0.0.1:${await freePort()}`)).rejects.toThrow(/A cannot be reached.*ECONNREFUSED/);
  const url = await host(() => {});
  await expect(deploy({ url, listen: new URL(url).port })).rejects.toThrow(/A cannot listen.*EADDRINUSE/);
});

test("the target gets the relay's URL, is revived, and has its keys aged", async ({ startRedis, file, folder }) => {
  const STORE = `${(await startRedis()).store}/2?family=4`;
  const start = `exec "${process.execPath}" ${file("target.cjs", TARGET)}`;
  const settings = settingsOf({ start, dependencies: { STORE }, clock: "redis" }, folder);
  await withDeployment(settings, {}, async ({ urls: [url], relays: [relay], checkUsed, revive, advance }) => {
    expect(relay.url).toMatch(/^redis:\/\/127.0.0.1:\d+\/2\?family=4$/);
    expect(relay.url).not.toBe(STORE);
    expect(checkUsed).toThrow("no connection through the relay for STORE");
    expect(await revive()).toBe(false);
    await expect(get(`${url}/die`)).rejects.toThrow();
    await expect.poll(revive, { timeout: 10_000 }).toBe(true);
    expect(await get(`${url}/set`)).toBe(relay.url);
    checkUsed();
    await advance(60);
    expect((await relay.keys.timesLeft(["2:key"]))[0] / 10_000).toBeCloseTo(4, 0);
  });
});

test("`sql` counts and moves the clock, past the relay", async ({ newDatabase, keep }) => {
  const url = await newDatabase();
  const direct = new pg.Client(url);
  await direct.connect();
  await keep({ stop: () => direct.end() });
  await direct.query("create table orders as select 'marked' as reference, now() as made from generate_series(1, 2)");
  const dependencies = { DB: { url: `${url}?sslmode=prefer`, listen: await freePort() } };
  const deploy = (config, use) =>
    withDeployment(settingsOf({ start: undefined, url: "http://127.0.0.1", dependencies, ...config }), {}, use);

  const effects = { sql: "select count(*) from orders where reference = $1 and made > now() - interval '1 hour'" };
  const clock = { sql: "update orders set made = made - $1 * interval '1 second'" };
  await deploy({ effects, clock }, async ({ effectsOf, advance, relays: [relay] }) => {
    const count = effectsOf({ config: { effects } });
    relay.takeDown();
    expect([await count("marked"), await count("other")]).toEqual([2, 0]);
    await advance(7200);
    expect(await count("marked")).toBe(0);
  });
  const countBy = (sql) =>
    deploy({ effects: { sql } }, ({ effectsOf }) => effectsOf({ config: { effects: { sql } } })("marked"));
  await expect(countBy("select 1 from missing where a = $1")).rejects.toThrow(
    /`effects.sql` failed on DB: .*"missing"/,
  );
  await expect(countBy("select 1 from orders where reference = $1")).rejects.toThrow("must give one number");
});
