import { createPrivateKey, createPublicKey, hash, type KeyObject } from "node:crypto";
import * as z from "zod";
import { Problem } from "../base/problem.ts";
import { readText } from "../base/read-text.ts";

export const MANIFEST = "manifest.json";
/** The manifest cannot hold its own digest. */
export const MANIFEST_DIGEST = "manifest.sha256";
export const SIGNATURE = "manifest.sig";

export const SELF_ATTESTED =
  "This is self-attested: whoever made the bundle chose the target and ran the tests, and no third party checked either.";

export const manifestSchema = z.looseObject({
  format: z.literal(1),
  statement: z.string(),
  verdict: z.literal("pass"),
  date: z.string(),
  target: z.string(),
  contract: z.looseObject({ name: z.string(), digest: z.string(), isModified: z.boolean() }),
  /** What was tested, if the config has `operations`. */
  operations: z.array(z.string()).optional(),
  /** Each way in which the pass says less than the contract's name suggests, in a sentence. 0.1.0 did not write it. */
  weakenedBy: z.array(z.string()).optional(),
  capabilities: z.array(z.string()),
  /** The report's "Not shown" list. 0.1.0 did not write it. */
  notTried: z.array(z.string()).optional(),
  /** Rules that the pass says nothing about, or that are advice and failed. */
  notShown: z.record(z.string(), z.string()),
  versions: z.record(z.string(), z.string()),
  /** The SHA-256 of every other file. */
  files: z.record(z.string(), z.string()),
  /** The signer's Ed25519 key, as PEM. */
  publicKey: z.string().optional(),
});

export type Manifest = z.output<typeof manifestSchema>;

export const digestOf = (content: string | Buffer): string => hash("sha256", content);
export const digestLine = (manifest: string | Buffer): string => `${digestOf(manifest)}  ${MANIFEST}\n`;
export const fingerprintOf = (key: KeyObject): string =>
  `SHA256:${digestOf(key.export({ type: "spki", format: "der" }))}`;

export function readKey(file: string, kind: "private" | "public"): KeyObject {
  const pem = readText(file, `${kind} key`);
  try {
    const key = (kind === "private" ? createPrivateKey : createPublicKey)(pem);
    if (key.asymmetricKeyType === "ed25519") return key;
  } catch {
    // The one message below serves for a key of another type and for no key at all.
  }
  throw new Problem(
    `${file} is not an unencrypted Ed25519 ${kind} key in PEM. \`openssl genpkey -algorithm ed25519\` makes one.`,
  );
}
