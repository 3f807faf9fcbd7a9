import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer as createTlsServer, get } from "node:https";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { expect } from "vitest";
import { exec } from "../../testing/machine.ts";
import { test as base, holdAt, isPending } from "../../testing/relays.ts";

const test = base.extend({
  /** A server that greets and then echoes, and a client that has heard the greeting. */
  async echo({ keep, relayTo }, use) {
    const server = createServer((socket) =>
      socket
        .on("error", () => {})
        .pipe(socket)
        .write("welcome"),
    );
    await once(server.listen(0, "127.0.0.1"), "listening");
    await keep({ stop: () => server.close() });
    const relay = await relayTo(`echo://127.0.0.1:${server.address().port}`);
    const client = connect(Number(new URL(relay.url).port), "127.0.0.1").setEncoding("utf8");
    expect(await once(client, "data")).toEqual(["welcome"]);
    await use({ relay, client, say: (words) => client.write(words) && once(client, "data") });
  },
});

test("each turn is a round trip, and a TLS handshake is set-up", async ({ echo: { relay, say } }) => {
  for (const words of ["\x16\x03\x01", "one", "two"]) expect(await say(words)).toEqual([words]);
  expect(relay.work()).toMatchObject(["one", "two"].map((text) => ({ name: "turn", text, connection: 1 })));
  expect(relay.answers.get(relay.trips[2]).text).toBe("two");
});

test("a reply is held, and a request is cut", async ({ echo: { relay, client, say } }) => {
  const held = holdAt(relay, "onReply", /turn/);
  const heard = say("one");
  const { decide } = await held;
  expect(await isPending(heard)).toBe(true);
  decide("pass");
  expect(await heard).toEqual(["one"]);
  relay.intercept({ onRequest: () => "cut" });
  client.write("two");
  expect(await text(client)).toBe("");
});

test("what the target writes as it leaves is still passed on", async ({ echo: { client } }) => {
  expect(await text(client.end("last"))).toBe("last");
});

test("TLS passes unopened, and a certificate for localhost stays valid", async ({ needs, folder, host, relayTo }) => {
  const words = "req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -keyout key.pem -out cert.pem";
  await exec(needs("openssl"), words.split(" "), { cwd: folder });
  const [key, cert] = ["key.pem", "cert.pem"].map((name) => readFileSync(join(folder, name)));
  const { port } = new URL(await host(createTlsServer({ key, cert }, (_, response) => response.end("sealed"))));
  const relay = await relayTo(`https://localhost:${port}`);
  const [reply] = await once(get(relay.url, { ca: cert, family: 4 }), "response");
  expect([await text(reply), relay.kind, relay.trips[0].isSetUp]).toEqual(["sealed", "tcp", true]);
  expect(relay.steps()).toContain("turn");
});
