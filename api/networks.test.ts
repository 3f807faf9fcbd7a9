import { readFileSync, writeFileSync } from "node:fs";
import { createServer as createProxy, request as httpRequest } from "node:http";
import { createServer } from "node:https";
import { connect } from "node:net";
import { expect } from "vitest";
import { exec, test } from "../testing/machine.ts";
import { freePort } from "../testing/ports.ts";
import { findingsOf, having } from "../testing/targets.ts";
import { run } from "./run.ts";
import { serve } from "./serve.ts";

/** A gateway in front of a target. Like a real one, it drops its call when its caller hangs up. */
const forwardTo =
  (url, change = () => {}) =>
  (request, response) => {
    if (change(request, response) === false) return;
    const { method, headers } = request;
    const onward = httpRequest(url + new URL(request.url, url).pathname, { method, headers, agent: false }, (reply) =>
      reply.pipe(response.writeHead(reply.statusCode, reply.headers)),
    );
    request.pipe(onward.on("error", () => {}));
    response.on("close", () => onward.destroy());
  };

/** The name is in a reserved domain, and only this test's proxy knows it. */
const NAME = "staging.onceproof.test";

async function makeCertificate(needs, folder) {
  const subject = ["-subj", "/CN=test", "-addext", `subjectAltName=IP:127.0.0.1,DNS:${NAME}`];
  const key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-nodes", "-keyout", "key.pem"];
  await exec(needs("openssl"), ["req", "-x509", ...key, "-out", "cert.pem", "-days", "1", ...subject], { cwd: folder });
  const [cert, pem] = ["cert.pem", "key.pem"].map((name) => readFileSync(`${folder}/${name}`));
  return { cert, key: pem, ca: cert };
}

test.concurrent.for([
  [undefined, []],
  ["check-then-set", ["flight.race"]],
  ["hang-up-frees-key", ["flight.lost-response"]],
])(
  "races and hang-ups work over TLS, with a private CA and a client certificate (%s)",
  async ([fault, failed], { needs, folder, file, host, keep }) => {
    const sink = `http://127.0.0.1:${await freePort()}`;
    const plain = await keep(serve({ sinkUrl: sink, fault }));
    const tls = { ...(await makeCertificate(needs, folder)), requestCert: true };
    const url = (await host(createServer(tls, forwardTo(plain.url)))).replace("http", "https");
    const only = ["flight.race", "flight.lost-response"];

    await expect(run({ url })).rejects.toThrow("set `tls.ca`");
    await expect(run({ config: file("ca.json", { url, tls: { ca: "cert.pem" } }) })).rejects.toThrow("`tls.cert`");
    const report = await run({
      config: file("config.json", { url, sink, tls: { ca: "cert.pem", cert: "cert.pem", key: "key.pem" } }),
      only,
    });
    expect([having(report, "fail"), having(report, "pass")]).toEqual([
      failed,
      only.filter((id) => !failed.includes(id)),
    ]);
  },
);

test.concurrent.for([
  ["http", "HTTP_PROXY", "http://"],
  ["https", "HTTPS_PROXY", "http://"],
  ["http", "http_proxy", ""],
  ["https", "https_proxy", ""],
])(
  "a remote %s target is reached through %s=%shost:port",
  async ([scheme, variable, prefix], { needs, folder, file, host, keep, cli }) => {
    const { url } = await keep(serve());
    const secure = new URL(await host(createServer(await makeCertificate(needs, folder), forwardTo(url))));
    const proxy = createProxy(forwardTo(url)).on("connect", (_, socket) => {
      const onward = connect(secure.port, "127.0.0.1", () => socket.write("HTTP/1.1 200 OK\r\n\r\n"));
      socket
        .on("error", () => {})
        .pipe(onward.on("error", () => {}))
        .pipe(socket);
    });
    const env = { [variable]: (await host(proxy)).replace("http://", prefix) };
    const config = file("config.json", {
      url: `${scheme}://${NAME}`,
      tls: { ca: "cert.pem" },
      apps: [{ id: "app-a", key: "demo-key-a", recipients: ["qa-1", "qa-2"] }],
    });
    const { code, output } = await cli(["run", "--config", config, "--allow-remote", "--strict"], { env });
    expect([code, output]).toEqual([0, expect.stringContaining("Verdict: partial")]);
    expect(output).not.toContain("was tried twice");
    expect(Number(/(\d+) requests/.exec(output)[1])).toBeLessThanOrEqual(200);
  },
);

test.concurrent("nothing reaches a remote target without --allow-remote and recipients, or in a dry run", async ({
  host,
  cli,
  file,
}) => {
  const calls = [];
  const env = { HTTP_PROXY: await host((request, response) => response.end(String(calls.push(request.url)))) };
  const remote = (...args) => cli(["run", `http://${NAME}`, ...args], { env });
  expect(await remote()).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/not loopback.*about \d+ real sends.*--allow-remote/),
  });
  expect(await remote("--allow-remote")).toMatchObject({ code: 2, stderr: expect.stringContaining("`recipients`") });
  expect(await remote("--allow-remote", "--contract", "generic")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("`request.vary`"),
  });
  expect(await remote("--dry-run")).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/flight.race +must +runs[\s\S]*Nothing was sent/),
  });
  const hooked = file("config.json", { url: "http://127.0.0.1:1", clock: { url: `http://${NAME}/clock` } });
  expect((await cli(["run", "--config", hooked], { env })).stderr).toContain("not loopback");
  expect(calls).toEqual([]);
});

test.concurrent("off loopback only the fields in `vary` change, and no number grows", async ({
  host,
  keep,
  cli,
  file,
}) => {
  const bodies = [];
  const { url } = await keep(serve({ contract: "generic" }));
  const record = (request) => {
    let text = "";
    request
      .on("data", (chunk) => {
        text += chunk;
      })
      .on("end", () => bodies.push(text));
  };
  const request = {
    path: "/orders",
    body: { reference: "{{marker}}", payee: "acct-1", amount: 100, meta: { fee: "2.50", n: 0 } },
    vary: ["/amount", "/meta"],
  };
  const config = file("config.json", {
    contract: "generic",
    url: `http://${NAME}`,
    apps: [{ key: "demo-key-a" }],
    request,
  });
  const { code } = await cli(["run", "--config", config, "--allow-remote", "--thorough", "--only", "body"], {
    env: { HTTP_PROXY: await host(forwardTo(url, record)) },
  });
  const parsed = bodies.map((text) => JSON.parse(text));
  const most = (pick) => Math.max(...parsed.map((body) => Number(pick(body) ?? 0)));
  expect([
    code,
    new Set(parsed.map(({ payee }) => payee)),
    new Set(parsed.map(({ amount }) => amount)).size > 2,
  ]).toEqual([0, new Set(["acct-1"]), true]);
  expect([most(({ amount }) => amount), most(({ meta }) => meta?.fee), most(({ meta }) => meta?.n)]).toEqual([
    100, 2.5, 0,
  ]);
});

test.concurrent("loopback does not go through a proxy, and redirects are not followed", async ({ host, keep, cli }) => {
  const calls = [];
  const elsewhere = await host((request, response) => response.end(String(calls.push(request.url))));
  expect((await cli(["run", (await keep(serve())).url], { env: { HTTP_PROXY: elsewhere } })).code).toBe(0);
  const redirecting = await host((_, response) => response.writeHead(307, { location: elsewhere }).end());
  await expect(run({ url: redirecting })).rejects.toThrow("redirects are not followed");
  expect(calls).toEqual([]);
});

test.concurrent("a token from a command is fetched again after a 401, and extra headers go with every call", async ({
  host,
  keep,
  folder,
}) => {
  const { url } = await keep(serve());
  let calls = 0;
  const tokenNow = () => `token-number-${Math.floor(calls / 60)}-secret`;
  const front = await host(
    forwardTo(url, ({ headers }, response) => {
      const isValid = headers.authorization === `Key ${tokenNow()}` && headers["x-env"] === "staging";
      if (!isValid) return !response.writeHead(401).end(`Not ${headers.authorization}`);
      calls++;
      writeFileSync(`${folder}/token`, tokenNow());
      headers.authorization = "Key demo-key-a";
    }),
  );
  writeFileSync(`${folder}/token`, tokenNow());
  const report = await run({
    config: {
      url: front,
      headers: { "X-Env": "staging" },
      apps: [{ id: "app-a", key: { run: `cat ${folder}/token; echo >> ${folder}/runs` } }],
    },
  });
  expect([report.verdict, ...findingsOf(report)]).toEqual(["partial"]);
  expect(readFileSync(`${folder}/runs`, "utf8").length).toBeLessThan(10);
  expect(JSON.stringify(report)).toContain('"status":401');
  expect(JSON.stringify(report)).not.toContain("token-number");
});
