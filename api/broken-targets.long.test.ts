import { existsSync, readFileSync } from "node:fs";
import { Readable } from "node:stream";
import { gzipSync } from "node:zlib";
import { expect } from "vitest";
import { memoryStore } from "../reference-server/stores/memory.ts";
import { loadContract } from "../spec/load.ts";
import { test } from "../testing/machine.ts";
import { freePort } from "../testing/ports.ts";
import { listen, serve } from "./serve.ts";

const MEGABYTE = Buffer.alloc(2 ** 20, "x");
const BOMB = Buffer.concat(Array(500).fill(gzipSync(MEGABYTE.subarray(0, 900_000))));

/** Each way to be broken, and what onceproof says of it. */
const BROKEN = {
  hangs: [() => {}, "no whole reply within"],
  resets: [(response) => response.socket.resetAndDestroy(), "ECONNRESET"],
  drips: [
    (response) => {
      const timer = setInterval(() => response.write(" "), 100);
      response.on("close", () => clearInterval(timer));
    },
    "no whole reply within",
  ],
  "sends 1 GB": [(response) => Readable.from(Array(1024).fill(MEGABYTE)).pipe(response), "over 512 KiB"],
  "sends a compression bomb": [
    (response) => response.writeHead(200, { "content-encoding": "gzip" }).end(BOMB),
    "unpacks to over 512 KiB",
  ],
  "answers with HTML": [(response) => response.end("<!DOCTYPE html><title>Sign in</title>"), "HTML"],
};

async function measured({ cli, file, folder }, url) {
  const probe = file(
    "rss.cjs",
    'process.on("exit", () => require("node:fs").writeFileSync("rss", String(process.resourceUsage().maxRSS)));',
  );
  // With a bounded heap, the peak shows what a run keeps, and not how late a Node version collects its garbage.
  const NODE_OPTIONS = `--max-semi-space-size=16 --max-old-space-size=200 --require ${probe}`;
  const result = await cli(["run", url, "--out", "out"], { env: { NODE_OPTIONS } });
  expect(Number(readFileSync(`${folder}/rss`, "utf8")) / 1024).toBeLessThan(300);
  expect(result.output).not.toMatch(/\n\s+at /);
  return result;
}

const breakingWhen = (isBroken, act) => {
  let replies = 0;
  const replace = (clean) => ({
    write: (reply, response) => (isBroken(reply, replies++) ? act(response) : clean.write(reply, response)),
  });
  return listen({ spec: loadContract(), store: memoryStore(), replace });
};

test.concurrent.for(Object.entries(BROKEN))(
  "a target that %s from the start exits 2",
  async ([, [act, message]], { host, cli, file, folder }) => {
    const result = await measured({ cli, file, folder }, await host((_, response) => act(response)));
    expect(result).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
  },
);

test.concurrent.for(["hangs", "resets", "sends 1 GB"])(
  "a target that %s from mid-run on exits 2, with no rule blamed",
  async (how, { keep, cli, file, folder }) => {
    const { url } = await keep(breakingWhen((_, nth) => nth > 60, BROKEN[how][0]));
    expect(await measured({ cli, file, folder }, url)).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("The run broke off"),
    });
    expect(existsSync(`${folder}/out/report.json`)).toBe(false);
  },
);

test.concurrent.for(["hangs", "resets", "sends a compression bomb"])(
  "a target that %s on each refusal fails those rules",
  async (how, { keep, cli, file, folder }) => {
    const { url } = await keep(breakingWhen(({ body }) => body.includes("is a string"), BROKEN[how][0]));
    const { code, stdout } = await measured({ cli, file, folder }, url);
    expect([code, stdout.match(/^FAIL .*/gm)]).toEqual([1, ["FAIL key.type"]]);
  },
);

test.concurrent("one lost connection is no failure", async ({ keep, cli }) => {
  // A lost refusal of a key is always tried again, which a lost racer is not.
  let refusals = 0;
  const { url } = await keep(
    breakingWhen(({ body }) => body.includes("is a string") && refusals++ === 0, BROKEN.resets[0]),
  );
  expect(await cli(["run", url, "--strict"])).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("trying again"),
  });
});

test.concurrent("what keeps a run from starting exits 2, with one message that says what to do", async ({
  keep,
  cli,
  file,
}) => {
  const { url } = await keep(serve());
  const cases = [
    [[`http://127.0.0.1:${await freePort()}`], {}, /ECONNREFUSED.*Check the URL/],
    [
      [url],
      { ONCEPROOF_APP_ID: "app-a", ONCEPROOF_APP_KEY: "wrong-key" },
      /refused the credentials[\s\S]*ONCEPROOF_APP_KEY/,
    ],
    [[`${url}/v9`], {}, /404[\s\S]*base path/],
    [
      ["--config", file("deaf.json", { url, sink: { listen: `127.0.0.1:${await freePort()}`, waitSeconds: 0.2 } })],
      {},
      /heard nothing from a plain first call/,
    ],
    [["--config", file("taken.json", { url, sink: url })], {}, /sink cannot listen.*EADDRINUSE/],
    [["--config", "none.yaml"], {}, /no such file/],
    [["localhost:8080"], {}, /not an HTTP URL/],
    [[url, "--only", "flite"], {}, /"flite", which is no rule/],
    [["--seed", "x"], {}, /whole number/],
  ];
  for (const [args, env, message] of cases) {
    const { code, stderr } = await cli(["run", ...args], { env });
    expect([code, stderr]).toEqual([2, expect.stringMatching(message)]);
    expect(stderr).not.toMatch(/\n\s+at |wrong-key/);
  }
});

test.concurrent.for([
  ["long", `"é${"x".repeat(500_000)}"`],
  ["wide", `[${"0,".repeat(250_000)}0]`],
  ["deep", "[".repeat(250_000) + "]".repeat(250_000)],
])(
  "a target whose every reply is as %s as it may be gets a verdict",
  async ([, padding], { host, cli, file, folder }) => {
    const url = await host((request, response) => request.resume().on("end", () => response.end(`{"a":${padding}}`)));
    expect(await measured({ cli, file, folder }, url)).toMatchObject({
      code: 1,
      stdout: expect.stringContaining("FAIL key.length"),
    });
  },
);
