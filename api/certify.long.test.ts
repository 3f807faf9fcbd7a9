import { generateKeyPairSync } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { expect } from "vitest";
import { ONCEPROOF, ROOT, test } from "../testing/machine.ts";

const STORED_KEY = `${ROOT}testing/stored/certificate-1.pub.pem`;
const config = (flags = "") => ({
  contract: "generic",
  start: `${ONCEPROOF} serve --contract generic ${flags}`,
  sink: "auto",
  apps: [{ key: "demo-key-a" }, { key: "demo-key-b" }],
});

function keyPair(file, name, type = "ed25519") {
  const { privateKey, publicKey } = generateKeyPairSync(type);
  return [
    file(`${name}.pem`, privateKey.export({ type: "pkcs8", format: "pem" })),
    file(`${name}.pub`, publicKey.export({ type: "spki", format: "pem" })),
  ];
}

test.concurrent("a signed bundle verifies with its key and with no other, and is never replaced", async ({
  cli,
  file,
}) => {
  const [[key, ours], [, theirs]] = [keyPair(file, "ours"), keyPair(file, "theirs")];
  const certify = ["certify", "--config", file("config.json", config()), "--out", "bundle", "--sign", key];
  expect(await cli(certify)).toMatchObject({ code: 0, stdout: expect.stringContaining("self-attested") });
  expect(await cli(["verify", "bundle", "--key", ours])).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("self-attested"),
  });
  expect(await cli(["verify", "bundle"])).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/longer than 65[\d.]* s[\s\S]*comes from the bundle itself/),
  });
  expect(await cli(["verify", "bundle", "--key", theirs])).toMatchObject({
    code: 1,
    stdout: expect.stringContaining("another key"),
  });
  expect(await cli(certify)).toMatchObject({ code: 2, stderr: expect.stringContaining("not an empty folder") });
});

test.concurrent("an unsigned bundle says what it cannot show, and that its contract was changed", async ({
  cli,
  file,
  folder,
}) => {
  await cli([
    "certify",
    "--config",
    file("config.json", { ...config(), override: { levels: { "flight.race": "should" } } }),
    "--out",
    "bundle",
  ]);
  expect(await cli(["verify", "bundle"])).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/lowered .*flight.race[\s\S]*cannot show who made it/),
  });
  expect(readFileSync(`${folder}/bundle/badge.svg`, "utf8")).toContain("generic, modified");
  expect((await cli(["verify", "bundle", "--key", STORED_KEY])).code).toBe(1);
});

test.concurrent.for([
  ["a failure", config("--fault no-claim"), /FAIL flight.wait.*No bundle was issued/s],
  ["an untested must", { ...config(), sink: undefined }, /untested .*replay.once\n.*`sink`[\s\S]*No bundle was issued/],
])("%s stands in the way of a bundle", async ([, given, message], { cli, file, folder }) => {
  expect(await cli(["certify", "--config", file("config.json", given), "--out", "bundle"])).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(message),
  });
  expect(existsSync(`${folder}/bundle`)).toBe(false);
});

test.concurrent("certify takes no filter or baseline, and no key of another type", async ({ cli, file }) => {
  const certify = (...flags) =>
    cli(["certify", "--config", file("config.json", config()), "--out", "bundle", ...flags]);
  for (const flag of ["--only", "--skip", "--baseline"]) expect((await certify(flag, "key")).code).toBe(2);
  expect(await certify("--sign", keyPair(file, "other", "x25519")[0])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("Ed25519"),
  });
});
