import { Problem } from "../../base/problem.ts";
import { requiresTls } from "./postgres-url.ts";
import type { Config } from "./schema.ts";
import { isLoopback } from "./urls.ts";

export interface Address {
  host: string;
  port: number;
}

/** A service that the target uses, and that a relay goes in front of. */
export interface Dependency extends Address {
  /** The variable that holds its URL. */
  name: string;
  /** As it was written. It may have a password in it. */
  url: string;
  /** How its bytes are split into round trips. Under TLS that is `tcp`, whatever the service. */
  kind: "postgres" | "redis" | "http" | "tcp";
  isPostgres: boolean;
  isLocal: boolean;
  listen: Address;
}

const PORTS: Record<string, number> = {
  postgres: 5432,
  postgresql: 5432,
  redis: 6379,
  rediss: 6379,
  http: 80,
  https: 443,
  ws: 80,
  wss: 443,
  amqp: 5672,
  amqps: 5671,
  mysql: 3306,
  mongodb: 27017,
  nats: 4222,
};
/** The variables that onceproof sets itself. */
const TAKEN = ["PORT", "SINK_URL"];

const bare = (hostname: string): string => hostname.replace(/[[\]]/g, "");

function listenAddress(name: string, listen: string | undefined): Address {
  if (listen === undefined) return { host: "127.0.0.1", port: 0 };
  const [, host, port] = /^(?:([\w.-]*|\[[\da-f:.]+\]):)?(\d{1,5})$/i.exec(listen) ?? [];
  if (!(Number(port) > 0 && Number(port) < 65_536)) {
    throw new Problem(`\`dependencies.${name}.listen\` is no address. Write it like 15432 or "0.0.0.0:15432".`);
  }
  return { host: !host || host === "localhost" ? "127.0.0.1" : bare(host), port: Number(port) };
}

function getKind(scheme: string, url: string, isPostgres: boolean): Dependency["kind"] {
  if (scheme === "redis" || scheme === "http") return scheme;
  return isPostgres && !requiresTls(url) ? "postgres" : "tcp";
}

/** No message here shows the URL, since a password cannot be found in one that is malformed. */
export function readDependency(name: string, url: string, listen?: string): Dependency {
  const refuse = (mistake: string): never => {
    throw new Problem(`\`dependencies.${name}\` ${mistake}`);
  };
  if (TAKEN.includes(name)) refuse("is a variable that onceproof sets itself. Use another name.");
  const parsed = URL.canParse(url) ? new URL(url) : undefined;
  if (!parsed?.hostname || !URL.canParse(`http://${parsed.hostname}`) || /,/.test(parsed.hostname)) {
    return refuse(
      "is not a URL with one host. Write it like postgres://user:password@127.0.0.1:5432/shop, " +
        "with any /, ? or # in the password percent-encoded.",
    );
  }
  // SQLAlchemy adds the driver, as in postgresql+psycopg2.
  const scheme = parsed.protocol.replace(/[+:].*/, "");
  const isPostgres = /^postgres(ql)?$/.test(scheme);
  if (isPostgres && ["host", "hostaddr", "port"].some((part) => parsed.searchParams.has(part))) {
    refuse("has a host or a port in its query, which would lead past the relay. Put them before the path.");
  }
  const port = Number(parsed.port) || PORTS[scheme] || refuse("has no port. Add it after the host.");
  const { hostname } = new URL(`http://${parsed.hostname}`);
  const kind = getKind(scheme, url, isPostgres);
  const isLocal = isLoopback(`http://${hostname}`);
  return { name, url, kind, isPostgres, isLocal, host: bare(hostname), port, listen: listenAddress(name, listen) };
}

export function resolveDependencies({ dependencies = {}, start }: Config): Dependency[] {
  return Object.entries(dependencies).map(([name, setting]) => {
    const { url, listen } = typeof setting === "string" ? { url: setting, listen: undefined } : setting;
    if (!start && listen === undefined) {
      throw new Problem(
        `Without \`start\`, the target cannot be told where the relay for ${name} is. ` +
          `Write \`${name}: { url: …, listen: PORT }\`, and point the target at that port.`,
      );
    }
    return readDependency(name, url, listen);
  });
}

/** The dependency's URL with the relay's address in it, and all else as it was written. */
export function relayUrl({ url, host, listen }: Dependency, port: number): string {
  const near = /^(0\.0\.0\.0|::)$/.test(listen.host) ? "127.0.0.1" : listen.host;
  // A certificate for localhost is then still valid.
  const name = host === "localhost" && near === "127.0.0.1" ? host : near.includes(":") ? `[${near}]` : near;
  return url.replace(/(\/\/(?:[^/?#]*@)?)[^/?#]*/, (_, before) => `${before}${name}:${port}`);
}

/** The Postgres that the `sql` of a setting runs on. */
export function postgresFor(setting: string, { sql, on }: { sql: string; on?: string }, all: Dependency[]): Dependency {
  if (!/\$1(?!\d)/.test(sql)) {
    const value = setting === "clock" ? "the number of seconds" : "the marker";
    throw new Problem(`\`${setting}.sql\` has no $1. Put it where ${value} goes.`);
  }
  const [found, other] = all.filter(({ name, isPostgres }) => isPostgres && name === (on ?? name));
  if (other) throw new Problem(`\`dependencies\` has several Postgres URLs. Name one in \`${setting}.on\`.`);
  if (found) return found;
  throw new Problem(
    on === undefined
      ? `\`${setting}.sql\` needs a postgres:// URL in \`dependencies\`. Add the target's database there.`
      : `\`${setting}.on\` names ${on}, which is no Postgres URL in \`dependencies\`.`,
  );
}

/** Refuses an `effects` or a `clock` that lacks its dependency. */
export function checkUses({ effects, clock }: Config, all: Dependency[]): void {
  if (effects && "sql" in effects) postgresFor("effects", effects, all);
  if (typeof clock === "object" && "sql" in clock) postgresFor("clock", clock, all);
  if (clock === "redis" && !all.some(({ kind }) => kind === "redis")) {
    throw new Problem("`clock: redis` needs a redis:// URL in `dependencies`, to see which keys the target writes.");
  }
}
