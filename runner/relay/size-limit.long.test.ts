import { once } from "node:events";
import { connect, createServer } from "node:net";
import { Redis } from "ioredis";
import pg from "pg";
import { expect } from "vitest";
import { holdAt, test } from "../../testing/relays.ts";
import { tolerances } from "../config/tolerances.ts";
import { ValueScanner } from "./resp.ts";

const OVERSIZE_BYTES = tolerances.relayedBytes + 2 ** 20;

async function waitForFailure({ failureSignal }) {
  if (!failureSignal.aborted) await once(failureSignal, "abort");
  return failureSignal.reason.message;
}

test("an oversize Postgres result set names the limit", async ({ newDatabase, relayTo }) => {
  const relay = await relayTo(await newDatabase());
  const client = new pg.Client(relay.url).on("error", () => {});
  await client.connect();
  await expect(client.query("select repeat('x', 1000000) from generate_series(1, 80)")).rejects.toThrow();
  expect(await waitForFailure(relay)).toMatch(/^A response from STORE exceeds the relay's limit of 64 MiB/);
});

test.for([
  ["A request to", (client) => client.set("key", Buffer.alloc(OVERSIZE_BYTES))],
  ["A response from", (client) => client.setrange("key", OVERSIZE_BYTES, "x").then(() => client.getBuffer("key"))],
])("Redis: %s STORE names the limit", async ([start, sendCommand], { startRedis, relayTo }) => {
  const relay = await relayTo((await startRedis()).store);
  const client = new Redis(relay.url, { retryStrategy: () => null }).on("error", () => {});
  await expect(sendCommand(client)).rejects.toThrow();
  expect(await waitForFailure(relay)).toContain(`${start} STORE exceeds`);
});

test.for([
  ["A request to", { method: "POST", body: Buffer.alloc(OVERSIZE_BYTES) }],
  ["A response from", {}],
])("HTTP: %s STORE names the limit", async ([start, options], { host, relayTo }) => {
  const relay = await relayTo(await host((_, response) => response.end(Buffer.alloc(OVERSIZE_BYTES))));
  await expect(fetch(relay.url, options)).rejects.toThrow();
  expect(await waitForFailure(relay)).toContain(`${start} STORE exceeds`);
});

test("an unknown protocol has no limit, also while its request is held", async ({ keep, relayTo }) => {
  const server = createServer((socket) => socket.on("error", () => {}).pipe(socket));
  await once(server.listen(0, "127.0.0.1"), "listening");
  await keep({ stop: () => server.close() });
  const relay = await relayTo(`echo://127.0.0.1:${server.address().port}`);
  const held = holdAt(relay, "onRequest", /turn/);
  const client = connect(Number(new URL(relay.url).port), "127.0.0.1");
  await new Promise((resolve) => client.write(Buffer.alloc(tolerances.relayedBytes), resolve));
  client.write(Buffer.alloc(tolerances.relayedBytes / 4));
  (await held).decide("pass");
  let receivedBytes = 0;
  for await (const chunk of client) {
    receivedBytes += chunk.length;
    if (receivedBytes === 1.25 * tolerances.relayedBytes) break;
  }
  expect([receivedBytes, relay.failureSignal.aborted]).toEqual([1.25 * tolerances.relayedBytes, false]);
});

test("the RESP scanner does not read an element twice", () => {
  const value = Buffer.from("*3\r\n$1\r\na\r\n$1\r\nb\r\n$1\r\nc\r\n");
  const scanner = new ValueScanner();
  const blobs = [];
  const ends = Array.from(value, (_, index) => scanner.findEnd(value.subarray(0, index + 1), blobs));
  expect([ends.filter(Boolean), blobs.length]).toEqual([[value.length], 3]);
});
