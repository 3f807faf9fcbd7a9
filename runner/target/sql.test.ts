import { chownSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import pg from "pg";
import { generate } from "selfsigned";
import { expect } from "vitest";
import { test } from "../../testing/machine.ts";
import { readDependency } from "../config/dependencies.ts";
import { Sql } from "./sql.ts";

const TLS_QUERY = "select ssl from pg_stat_ssl where pid = pg_backend_pid() and $1::text = 'marker'";

/** Returns whether the connection of `effects.sql` uses TLS, or its error message. */
async function queryTlsStatus(url) {
  const sql = new Sql([readDependency("DB", url)]);
  return sql
    .run("effects", { sql: TLS_QUERY }, "marker")
    .then(
      ({ rows }) => rows[0][0],
      ({ message }) => message,
    )
    .finally(() => sql.close());
}

const PLAINTEXT_QUERIES = [
  "",
  "ssl=false",
  "ssl=False",
  "ssl=0",
  "ssl=disable",
  "sslmode=disable",
  "sslmode=prefer",
  "sslmode=allow",
  "ssl=true&sslmode=disable",
  "sslmode=require&sslmode=disable",
];
const UNVERIFIED_QUERIES = [
  "ssl=no-verify",
  "ssl=require",
  "sslmode=no-verify",
  "sslmode=require",
  "sslmode=require&uselibpqcompat=true",
  "ssl=false&sslmode=require",
];
const VERIFIED_QUERIES = ["ssl=true", "ssl=1", "sslmode=verify-full"];

test("the relay passes TLS through exactly when the URL requires it", () => {
  const getKind = (query) => readDependency("DB", `postgresql+psycopg2://shop@127.0.0.1/shop?${query}`).kind;
  const tlsQueries = [
    ...UNVERIFIED_QUERIES,
    ...VERIFIED_QUERIES,
    "sslnegotiation=direct",
    "sslmode=verify-ca&sslrootcert=/missing.pem",
  ];
  expect(PLAINTEXT_QUERIES.filter((query) => getKind(query) !== "postgres")).toEqual([]);
  expect(tlsQueries.filter((query) => getKind(query) !== "tcp")).toEqual([]);
});

test("`sql` uses TLS as the URL says, on a server with a self-signed certificate", async ({
  newDatabase,
  keep,
  file,
}) => {
  const url = await newDatabase();
  expect(await queryTlsStatus(`${url}?ssl=false`)).toBe(false);
  expect(await queryTlsStatus(`${url}?ssl=true`)).toContain("does not support SSL");

  const admin = new pg.Client(url);
  await admin.connect();
  await keep({ stop: () => admin.end() });
  const altNames = [{ type: 7, ip: "127.0.0.1" }];
  const pems = await generate([{ name: "commonName", value: "127.0.0.1" }], {
    keyType: "ec",
    algorithm: "sha256",
    extensions: [{ name: "subjectAltName", altNames }],
  });
  const dataDirectory = (await admin.query("show data_directory")).rows[0].data_directory;
  const { uid, gid } = statSync(dataDirectory);
  for (const [name, pem] of [
    ["server.crt", pems.cert],
    ["server.key", pems.private],
  ]) {
    writeFileSync(join(dataDirectory, name), pem, { mode: 0o600 });
    chownSync(join(dataDirectory, name), uid, gid);
  }
  await admin.query("alter system set ssl = on");
  await admin.query("select pg_reload_conf()");
  await expect.poll(() => queryTlsStatus(`${url}?sslmode=require`), { timeout: 30_000 }).toBe(true);

  const rootCertificate = `sslrootcert=${file("root.pem", pems.cert)}`;
  const trustingQueries = [
    rootCertificate,
    `sslmode=verify-ca&${rootCertificate}`,
    `sslmode=verify-full&${rootCertificate}`,
  ];
  for (const query of PLAINTEXT_QUERIES) expect(await queryTlsStatus(`${url}?${query}`), query).toBe(false);
  for (const query of [...UNVERIFIED_QUERIES, ...trustingQueries])
    expect(await queryTlsStatus(`${url}?${query}`), query).toBe(true);
  for (const query of VERIFIED_QUERIES) expect(await queryTlsStatus(`${url}?${query}`), query).toContain("self-signed");
  expect(await queryTlsStatus(`${url}?sslrootcert=/missing.pem`)).toMatch(/`effects.sql` failed on DB: .*missing.pem/);
});
