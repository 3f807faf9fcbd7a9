import type { ClientConfig } from "pg";
import { loadPostgresUrlParser } from "../../base/on-demand.ts";

/** The values of `sslmode` or `ssl` that allow a connection without TLS. The relay declines TLS under these. */
const PLAINTEXT_MODES = /^(false|disable|allow|prefer)$/i;

/**
 * Whether `query` needs libpq's meaning of `sslmode`, which most targets use. By default pg treats these modes as
 * `verify-full`, and would reject a server that the target accepts.
 */
function needsLibpqCompat(query: URLSearchParams): boolean {
  if (query.has("uselibpqcompat")) return false;
  const mode = query.get("sslmode");
  return mode === "prefer" || mode === "require" || (mode === "verify-ca" && query.has("sslrootcert"));
}

/** Returns the `pg` client options of `url`. Throws if a certificate file that it names cannot be read. */
export function parsePostgresUrl(url: string): ClientConfig {
  const { parse, toClientConfig } = loadPostgresUrlParser();
  const options = parse(url, { useLibpqCompat: needsLibpqCompat(new URL(url).searchParams) });
  const config = toClientConfig(options);
  // The parser leaves any `ssl` but true, 1 and 0 as a string, which toClientConfig drops.
  const sslText = typeof options.ssl === "string" ? options.ssl : "";
  if (PLAINTEXT_MODES.test(String(options.sslmode ?? sslText))) return { ...config, ssl: false };
  if (sslText === "") return config;
  return { ...config, ssl: /^(no-verify|require)$/.test(sslText) ? { rejectUnauthorized: false } : true };
}

/** Whether a client of `url` connects only under TLS. */
export function requiresTls(url: string): boolean {
  try {
    return Boolean(parsePostgresUrl(url).ssl);
  } catch {
    // The URL names a certificate file that only the target can read. Relaying its bytes unchanged is always safe.
    return true;
  }
}
