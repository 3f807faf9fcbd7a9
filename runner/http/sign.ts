import { createHmac } from "node:crypto";
import { Problem } from "../../base/problem.ts";
import type { SchemeName } from "../../spec/schemes.ts";

type Headers = Record<string, string>;

/** A request as it goes out, and when it does so by the target's clock. */
export interface Signable {
  method: string;
  url: string;
  /** Names are in lower case. */
  headers: Headers;
  body?: string;
  /** Unix time. */
  seconds: number;
}

const hmac = (secret: string | Buffer, text: string, encoding: "hex" | "base64"): string =>
  createHmac("sha256", secret).update(text).digest(encoding);

function standardKey(secret: string): Buffer {
  const encoded = secret.replace(/^whsec_/, "");
  if (/^[A-Za-z\d+/]+={0,2}$/.test(encoded)) return Buffer.from(encoded, "base64");
  throw new Problem("Under the scheme `standard`, `request.sign.secret` is base64, with or without whsec_ before it.");
}

const SIGNERS: Record<SchemeName, (secret: string, request: Signable) => Headers> = {
  stripe: (secret, { body = "", seconds }) => ({
    "stripe-signature": `t=${seconds},v1=${hmac(secret, `${seconds}.${body}`, "hex")}`,
  }),
  github: (secret, { body = "" }) => ({ "x-hub-signature-256": `sha256=${hmac(secret, body, "hex")}` }),
  standard: (secret, { body = "", seconds, headers: { "webhook-id": id = "" } }) => ({
    "webhook-timestamp": String(seconds),
    "webhook-signature": `v1,${hmac(standardKey(secret), `${id}.${seconds}.${body}`, "base64")}`,
  }),
};

export const signAs = (scheme: SchemeName, secret: string, request: Signable): Headers =>
  SIGNERS[scheme](secret, request);
