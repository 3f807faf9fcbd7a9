import { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import pg from "pg";
import postgres from "postgres";
import { expect } from "vitest";
import { exec } from "../../testing/machine.ts";
import { test as base, holdAt, isPending } from "../../testing/relays.ts";

const test = base.extend({
  connect: ({ keep }, use) =>
    use(async (url) => {
      const client = new pg.Client(url).on("error", () => {});
      await client.connect();
      await keep({ stop: () => client.end() });
      return client;
    }),
  async shop({ newDatabase, relayTo, connect }, use) {
    const url = await newDatabase();
    const direct = await connect(url);
    await direct.query("create table orders (reference text)");
    const count = async () => Number((await direct.query("select count(*) from orders")).rows[0].count);
    await use({ relay: await relayTo(url), direct, count });
  },
  sql({ shop, keep }, use) {
    const sql = postgres(shop.relay.url, { max: 1, ssl: "prefer" });
    return keep({ stop: () => sql.end({ timeout: 0 }) }).then(() => use(() => sql));
  },
});
const INSERT = "insert into orders values (?)";

test("pg: simple, extended and named statements have one name, with no value", async ({ shop: { relay }, connect }) => {
  const client = await connect(relay.url);
  await client.query("begin");
  await client.query("insert into orders values ('first')");
  await client.query("insert into orders values ($1)", ["second"]);
  for (const value of ["third", "fourth"])
    await client.query({ name: "add", text: "insert into orders values ($1)", values: [value] });
  await client.query("commit");
  await client.query("select 1");

  expect(relay.steps()).toEqual(["begin", INSERT, INSERT, INSERT, INSERT, "commit"]);
  expect(relay.work()[4].text).toContain("fourth");
  expect(relay.work().map((trip) => relay.answers.get(trip).isInTransaction)).toEqual([...Array(5).fill(true), false]);
  expect(relay.trips.slice(0, 3)).toMatchObject(Array(3).fill({ name: "log in", isSetUp: true, text: "" }));
});

test("pg: a wrong password, a notification, a large row and a portal pass", async ({ shop, connect }) => {
  await expect(connect(shop.relay.url.replace("made-up", "wrong"))).rejects.toThrow("password authentication failed");
  const client = await connect(shop.relay.url);
  await client.query("listen news");
  const notified = new Promise((resolve) => client.once("notification", resolve));
  await shop.direct.query("notify news, 'hello'");
  expect(await notified).toMatchObject({ payload: "hello" });
  const large = "x".repeat(5_000_000);
  expect((await client.query("select $1::text as echo", [large])).rows[0].echo === large).toBe(true);
  expect((await client.query({ text: "select generate_series(1, 5)", rows: 2 })).rows).toHaveLength(5);
});

test("postgres: a describe is set-up, and a pipeline is split", async ({ shop: { relay, count }, sql: open }) => {
  const sql = open();
  const add = (reference) => sql`insert into orders values (${reference})`;
  await add("first");
  await Promise.all(["a", "b", "c"].map(add));
  expect(relay.steps()).toEqual(Array(4).fill(INSERT));
  expect(relay.trips).toContainEqual(expect.objectContaining({ name: "prepare", isSetUp: true }));

  const held = holdAt(relay, "onReply", /^insert/);
  const all = Promise.all(["d", "e"].map(add));
  const { decide } = await held;
  expect([await isPending(all), await count()]).toEqual([true, 5]);
  decide("pass");
  await all;
  expect(await count()).toBe(6);
});

test("postgres: errors, cursors and COPY leave the connection in step", async ({ shop, sql: open }) => {
  const sql = open();
  await expect(sql`select * from missing where id = ${1}`).rejects.toThrow("does not exist");
  const sizes = [];
  for await (const rows of sql`select generate_series(1, ${5}::int)`.cursor(2)) sizes.push(rows.length);
  expect(sizes).toEqual([2, 2, 1]);
  await pipeline(Readable.from(["a\n", "b\n"]), await sql`copy orders from stdin`.writable());
  expect(await sql`select count(*)::int from orders`).toEqual([{ count: 2 }]);
  expect(shop.relay.steps()).toContain("copy data");
});

test("psycopg2: the SSL request is refused, and inlined values are left out", async ({ shop: { relay }, needs }) => {
  needs("psycopg2", (await exec("/usr/bin/python3", ["-c", "import psycopg2"])).code === 0);
  const script = `import psycopg2, sys
with psycopg2.connect(sys.argv[1]) as db:
    db.cursor().execute("insert into orders values (%s), (%s)", ["it's a \\\\ secret", None])`;
  expect(await exec("/usr/bin/python3", ["-c", script, relay.url])).toMatchObject({ code: 0, stderr: "" });
  expect(relay.steps()).toEqual(["BEGIN", INSERT, "COMMIT"]);
});

test.for([
  ["onRequest", "pass", 0, 1],
  ["onRequest", "cut", 0, 0],
  ["onReply", "pass", 1, 1],
  ["onReply", "cut", 1, 1],
])("held at %s, then %s", async ([moment, decision, whileHeld, after], { shop: { relay, count }, connect }) => {
  const client = await connect(relay.url);
  const held = holdAt(relay, moment, /^insert/);
  const outcome = client.query("insert into orders values ($1)", ["a"]).then(
    () => "pass",
    () => "cut",
  );
  const { decide } = await held;
  expect([await isPending(outcome), await count()]).toEqual([true, whileHeld]);
  decide(decision);
  expect([await outcome, await count()]).toEqual([decision, after]);
});

test("a target that dies at a held commit loses its locks and its work", async ({ shop, connect }) => {
  const client = await connect(shop.relay.url);
  await client.query("begin; lock orders; insert into orders values ('a')");
  const held = holdAt(shop.relay, "onRequest", /^commit/);
  client.query("commit").catch(() => {});
  const { trip, decide } = await held;
  client.connection.stream.destroy();
  await trip.closed;
  decide("pass");
  expect(await shop.count()).toBe(0);
});

test("takeDown cuts old and new connections until it is undone", async ({ shop: { relay }, connect }) => {
  const client = await connect(relay.url);
  const bringUp = relay.takeDown();
  await expect(client.query("select 1")).rejects.toThrow();
  await expect(connect(relay.url)).rejects.toThrow();
  bringUp();
  expect((await (await connect(relay.url)).query("select 1 as one")).rows).toEqual([{ one: 1 }]);
});
