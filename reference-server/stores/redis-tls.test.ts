import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { connect } from "node:net";
import { pipeline } from "node:stream";
import { createServer } from "node:tls";
import { expect } from "vitest";
import { serve } from "../../api/serve.ts";
import { test as base, ONCEPROOF } from "../../testing/machine.ts";
import { push } from "../../testing/push-calls.ts";

const test = base.extend({
  /** Redis behind TLS, with a certificate that is its own authority. `names` has the SNI of each connection. */
  async front({ needs, startRedis, folder }, use) {
    const [key, cert] = [`${folder}/key.pem`, `${folder}/cert.pem`];
    const request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 -subj /CN=made-up";
    const subject = ["-addext", "subjectAltName=DNS:localhost,IP:127.0.0.1"];
    execFileSync(needs("openssl"), [...request.split(" "), ...subject, "-keyout", key, "-out", cert], {
      stdio: "pipe",
    });
    const [redis, names] = [new URL((await startRedis()).url), []];
    const server = createServer({ key: readFileSync(key), cert: readFileSync(cert) }, (socket) => {
      names.push(socket.servername);
      pipeline(socket, connect(Number(redis.port), redis.hostname), socket, () => {});
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
    await use({ port: server.address().port, cert, names });
    server.close();
  },
});

test.for([
  ["localhost", "localhost"],
  ["127.0.0.1", false],
])("rediss://%s connects with the SNI %s", async ([host, name], { front, start }) => {
  const { url } = await start(`exec ${ONCEPROOF} serve --store rediss://${host}:${front.port}`, {
    NODE_EXTRA_CA_CERTS: front.cert,
  });
  await push(url, "k");
  expect(await push(url, "k")).toMatchObject({ code: 200, isReplay: true });
  expect(front.names).toEqual([name, name]);
});

test("a certificate that is not trusted is refused, and logged", async ({ front, keep }) => {
  const log = [];
  const { url } = await keep(serve({ store: `rediss://localhost:${front.port}`, onOutage: (why) => log.push(why) }));
  expect([(await push(url, "k")).code, log]).toEqual([503, [expect.stringMatching(/self.signed certificate/)]]);
});
