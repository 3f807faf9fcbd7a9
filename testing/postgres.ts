import { execFileSync } from "node:child_process";
import { chmodSync, existsSync, mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import pg from "pg";
import { launch } from "../runner/target/process.ts";
import { freePort } from "./ports.ts";

const DEBIAN = "/usr/lib/postgresql";
export const PASSWORD = "made-up-pg-password";

/** The folder of Postgres's server programs, or "" if it is not installed. Debian keeps them off the PATH. */
export function findPostgres() {
  const versions = existsSync(DEBIAN) ? readdirSync(DEBIAN).map((version) => join(DEBIAN, version, "bin")) : [];
  return [...process.env.PATH.split(":"), ...versions].find((folder) => existsSync(join(folder, "initdb"))) ?? "";
}

/** Starts a Postgres of its own on loopback, with SCRAM passwords. `newDatabase` returns the URL of an empty one. */
export async function startPostgres() {
  const [bin, folder, port] = [findPostgres(), mkdtempSync(join(tmpdir(), "onceproof-pg-")), await freePort()];
  chmodSync(folder, 0o777);
  // Postgres will not run as root.
  const asUser = process.getuid() === 0 ? ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"] : [];
  const init = `echo ${PASSWORD} > password && ${bin}/initdb -D data -U shop --pwfile password -A scram-sha-256 --no-sync`;
  const [program, ...words] = [...asUser, "sh", "-c", init];
  execFileSync(program, words, { cwd: folder, stdio: "pipe" });
  const settings = ["listen_addresses=127.0.0.1", "unix_socket_directories=", "fsync=off", "max_connections=300"];
  const command = [
    ...asUser,
    `${bin}/postgres`,
    "-D",
    "data",
    "-p",
    String(port),
    ...settings.flatMap((one) => ["-c", one]),
  ];
  const server = launch(command, { folder, env: process.env });

  const urlOf = (database) => `postgres://shop:${PASSWORD}@127.0.0.1:${port}/${database}`;
  const query = async (text) => {
    const client = new pg.Client(urlOf("postgres"));
    await client.connect();
    return client.query(text).finally(() => client.end());
  };
  for (let tries = 0; !(await query("select 1").catch(() => false)); tries++) {
    if (tries === 600) throw new Error(`Postgres did not start:\n${server.log()}`);
    await sleep(50);
  }

  let databases = 0;
  return {
    async newDatabase() {
      const name = `shop_${++databases}`;
      await query(`create database ${name}`);
      return urlOf(name);
    },
    async stop() {
      // On SIGQUIT it ends its own children, which are in other process groups, and frees its shared memory.
      await server.stop("SIGQUIT");
      rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
    },
  };
}
