import dns from "node:dns";
import { createServer } from "node:net";
import { expect, onTestFinished, vi } from "vitest";
import { serve } from "../api/serve.ts";
import { test as base } from "../testing/machine.ts";
import { freePort } from "../testing/ports.ts";
import { push, QUEUED, statsOf } from "../testing/push-calls.ts";
import { gatewayAt, NotSent } from "./gateway.ts";

const test = base.extend({
  /** The server, before a gateway that ends each send with `answer`. */
  behind: ({ keep, host }, use) =>
    use(async (answer) => {
      const sends = [];
      const sinkUrl = await host((call, response) => call.resume().on("end", () => answer(response, sends.push(1))));
      return { ...(await keep(serve({ sinkUrl }))), sends };
    }),
});

const answering = (status) => (response) => response.writeHead(status, { location: "/result" }).end();

test.for([301, 302, 303, 307, 308, 408, 409, 499, 500, 501, 502, 503, 504, 520])(
  "a gateway's %i may hide a send, so a repeat sends nothing",
  async (status, { behind }) => {
    const { url, sends } = await behind(answering(status));
    const unknown = { code: 502, message: "The send's outcome is unknown." };
    expect(await push(url, "k")).toEqual({ ...unknown, isReplay: false });
    expect(await push(url, "k")).toEqual({ ...unknown, isReplay: true });
    expect(sends).toHaveLength(1);
  },
);

test.for([400, 401, 404, 422, 429])("a gateway's %i frees the key", async (status, { behind }) => {
  const { url } = await behind((response, nth) => answering(nth === 1 ? status : 200)(response));
  expect(await push(url, "k")).toMatchObject({ code: 502, message: "The send failed. Nothing went out." });
  expect(await push(url, "k")).toMatchObject({ code: 200, isReplay: false });
});

test.for([
  ["breaks off", (response) => response.destroy()],
  ["stalls", () => {}],
])("a 200 whose body %s is a send", async ([, end], { behind }) => {
  const { url, sends } = await behind((response) => response.write("{", () => end(response)));
  expect(await push(url, "k")).toMatchObject({ code: 200, isReplay: false });
  expect(await push(url, "k")).toMatchObject({ code: 200, isReplay: true });
  expect(sends).toHaveLength(1);
});

test("a refused connection or a failed TLS handshake sent nothing", async ({ host }) => {
  await expect(gatewayAt(`http://127.0.0.1:${await freePort()}`)({})).rejects.toThrow(NotSent);
  const plain = await host((_, response) => response.end());
  await expect(gatewayAt(plain.replace("http", "https"))({})).rejects.toThrow(NotSent);
});

test("a name that does not resolve sent nothing", async () => {
  const port = await freePort();
  const lookup = vi.spyOn(dns, "lookup").mockImplementation((_name, _options, done) => {
    setImmediate(done, Object.assign(new Error("getaddrinfo ENOTFOUND"), { code: "ENOTFOUND" }));
  });
  onTestFinished(() => lookup.mockRestore());
  const error = await gatewayAt(`http://localhost:${port}`)({}).catch((thrown) => thrown);
  expect([error instanceof NotSent, error.message]).toEqual([true, "getaddrinfo ENOTFOUND"]);
});

test("a connection that times out before it is made sent nothing", async ({ host }) => {
  const silent = Object.assign(
    createServer((socket) => socket.resume()),
    { closeAllConnections() {} },
  );
  const error = await gatewayAt((await host(silent)).replace("http", "https"))({}).catch((thrown) => thrown);
  expect([error instanceof NotSent, error.message]).toEqual([true, expect.stringContaining("timed out")]);
});

test("a sink that is not a URL is refused at the start", async () => {
  await expect(serve({ sinkUrl: "localhost:9090" })).rejects.toThrow("--sink takes a URL");
});

test.for([
  [400, "failed"],
  [500, "unknown"],
  [504, "unknown"],
])("a queued send that gets %i is %s, and is not sent again", async ([status, expected], { behind }) => {
  const { url, sends } = await behind(answering(status));
  const { id } = await push(url, "k", QUEUED);
  await vi.waitFor(async () => expect(await statsOf(url, id)).toBe(expected));
  expect(await push(url, "k", QUEUED)).toMatchObject({ code: 202, id, isReplay: true });
  expect(sends).toHaveLength(1);
});
