import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { generate } from "selfsigned";
import { onExit } from "signal-exit";
import { tolerances } from "../config/tolerances.ts";

/** Where runtimes and HTTP libraries look for a file of certificates to trust. */
const TRUST_VARIABLES = [
  "ONCEPROOF_CA",
  "NODE_EXTRA_CA_CERTS",
  "SSL_CERT_FILE",
  "REQUESTS_CA_BUNDLE",
  "CURL_CA_BUNDLE",
  "AWS_CA_BUNDLE",
  "HTTPLIB2_CA_CERTS",
  "DENO_CERT",
];

export interface Certificate {
  key: string;
  cert: string;
  /** The variables that make a driver trust it. */
  env: Record<string, string>;
  remove(): void;
}

/** A certificate for loopback that is its own issuer, and can sign no other. Its private key stays in memory. */
export async function throwAwayCertificate(): Promise<Certificate> {
  const { private: key, cert } = await generate([{ name: "commonName", value: "onceproof" }], {
    keyType: "ec",
    algorithm: "sha256",
    notBeforeDate: new Date(Date.now() - tolerances.sdk.certificateMs),
    notAfterDate: new Date(Date.now() + tolerances.sdk.certificateMs),
    extensions: [
      { name: "basicConstraints", cA: false },
      { name: "extKeyUsage", serverAuth: true },
      {
        name: "subjectAltName",
        altNames: [
          { type: 7, ip: "127.0.0.1" },
          { type: 2, value: "localhost" },
        ],
      },
    ],
  });
  const folder = mkdtempSync(join(tmpdir(), "onceproof-sdk-"));
  const removeFolder = (): void => rmSync(folder, { recursive: true, force: true });
  const forget = onExit(removeFolder, { alwaysLast: true });
  const file = join(folder, "ca.pem");
  writeFileSync(file, `${cert}\n`);
  return {
    key,
    cert,
    env: Object.fromEntries(TRUST_VARIABLES.map((name) => [name, file])),
    remove() {
      forget();
      removeFolder();
    },
  };
}
