import { once } from "node:events";
import { createServer, request } from "node:http";
import { text } from "node:stream/consumers";
import { expect } from "vitest";
import { holdAt, isPending, test } from "../../testing/relays.ts";

test("a request is named without its ids, and reaches the dependency under its own host", async ({ host, relayTo }) => {
  const url = await host(async (incoming, response) => {
    response.setHeader("set-cookie", ["a=1", "b=2"]).write(`${incoming.headers.host} ${incoming.url} `);
    response.end(await text(incoming));
  });
  const relay = await relayTo(`${url}/v1`);
  const reply = await fetch(`${relay.url}/charges/ch_12/paymentIntents/abcdefghijklmnop?to=x`, {
    method: "POST",
    body: "hi",
  });
  expect(await reply.text()).toBe(`${new URL(url).host} /v1/charges/ch_12/paymentIntents/abcdefghijklmnop?to=x hi`);
  expect(reply.headers.getSetCookie()).toEqual(["a=1", "b=2"]);
  expect((await fetch(relay.url, { method: "HEAD" })).status).toBe(200);
  expect(relay.steps()).toEqual(["POST /v1/charges/*/paymentIntents/*", "HEAD /v1"]);
  expect(relay.trips[0].text).toMatch(/hi$/);
});

test.for([
  ["onRequest", "pass", 0, 1],
  ["onRequest", "cut", 0, 0],
  ["onReply", "pass", 1, 1],
  ["onReply", "cut", 1, 1],
])("held at %s, then %s", async ([moment, decision, whileHeld, after], { host, relayTo }) => {
  let served = 0;
  const relay = await relayTo(await host((_, response) => response.end(String(++served))));
  const held = holdAt(relay, moment, /POST/);
  const outcome = fetch(relay.url, { method: "POST" }).then(
    () => "pass",
    () => "cut",
  );
  const { decide } = await held;
  expect([await isPending(outcome), served]).toEqual([true, whileHeld]);
  decide(decision);
  expect([await outcome, served]).toEqual([decision, after]);
});

test("a target that leaves closes the dependency's side, and takeDown refuses calls", async ({ host, relayTo }) => {
  const server = createServer();
  const relay = await relayTo(await host(server));
  const call = request(relay.url).on("error", () => {});
  call.end();
  const [, response] = await once(server, "request");
  call.destroy();
  await Promise.all([once(response, "close"), relay.trips[0].closed]);
  relay.takeDown();
  await expect(fetch(relay.url)).rejects.toThrow();
  expect(relay.trips).toHaveLength(1);
});

test("an event stream and an upgrade are passed on as they come", async ({ host, relayTo }) => {
  const server = createServer((_, response) => response.setHeader("content-type", "text/event-stream").write("data"));
  server.on("upgrade", (_, socket) => {
    socket.write("HTTP/1.1 101 OK\r\nConnection: upgrade\r\nUpgrade: echo\r\n\r\n");
    socket.on("error", () => {}).pipe(socket);
  });
  const relay = await relayTo(await host(server));
  expect((await (await fetch(relay.url)).body.getReader().read()).value).toHaveLength(4);
  const [, socket] = await once(
    request(relay.url, { headers: { connection: "upgrade", upgrade: "echo" } }).end(),
    "upgrade",
  );
  socket.on("error", () => {}).write("hello");
  expect(String(await once(socket, "data"))).toBe("hello");
});
