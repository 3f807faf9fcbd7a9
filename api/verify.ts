import { createPublicKey, type KeyObject, verify as verifySignature } from "node:crypto";
import { existsSync, lstatSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { readJson } from "../base/document.ts";
import { Problem, reasonOf } from "../base/problem.ts";
import { MAX_FILE_BYTES } from "../base/read-text.ts";
import {
  digestLine,
  digestOf,
  fingerprintOf,
  MANIFEST,
  MANIFEST_DIGEST,
  type Manifest,
  manifestSchema,
  readKey,
  SIGNATURE,
} from "./bundle.ts";

export interface Verification {
  /** Empty if the bundle is intact. */
  problems: string[];
  manifest?: Manifest;
  /** The fingerprint of the key that the manifest says it was signed with. */
  signer?: string;
}

function signatureProblems(
  text: Buffer,
  signature: Buffer | undefined,
  signer: KeyObject | undefined,
  trusted: KeyObject | undefined,
): string[] {
  if (!signer) return trusted ? ["The bundle is not signed, and --key asks for a signature."] : [];
  if (trusted && !trusted.equals(signer)) return ["The bundle is signed with another key than the one given."];
  if (!signature) return [];
  const bytes = Buffer.from(signature.toString(), "base64");
  const isValid =
    `${bytes.toString("base64")}\n` === signature.toString() && verifySignature(null, text, signer, bytes);
  return isValid ? [] : [`${SIGNATURE} is not a signature of ${MANIFEST}.`];
}

/** Checks a bundle, offline. With `key`, a PEM file, the bundle must also be signed by that key. */
export function verify(folder: string, { key }: { key?: string } = {}): Verification {
  if (!existsSync(folder) || !statSync(folder).isDirectory()) {
    throw new Problem(`${folder} is not a folder. Name the bundle's folder.`);
  }
  const trusted = key === undefined ? undefined : readKey(key, "public");
  // Only the folder's own plain files are read, so no name in a manifest and no link can lead out of it.
  const present = readdirSync(folder);
  const read = (name: string): Buffer | undefined => {
    const stats = present.includes(name) ? lstatSync(join(folder, name)) : undefined;
    return stats?.isFile() && stats.size <= MAX_FILE_BYTES ? readFileSync(join(folder, name)) : undefined;
  };

  const text = read(MANIFEST);
  if (!text) return { problems: [`${MANIFEST} is missing.`] };
  let manifest: Manifest;
  let signer: KeyObject | undefined;
  try {
    manifest = readJson(join(folder, MANIFEST), "manifest", manifestSchema);
    signer = manifest.publicKey === undefined ? undefined : createPublicKey(manifest.publicKey);
    if (signer && signer.asymmetricKeyType !== "ed25519") throw new Error("Its key is not Ed25519.");
  } catch (error) {
    return { problems: [`${MANIFEST} was changed. ${reasonOf(error)}`] };
  }

  const expected = [...Object.keys(manifest.files), MANIFEST, MANIFEST_DIGEST, ...(signer ? [SIGNATURE] : [])];
  const isChanged = ([name, digest]: [string, string]): boolean =>
    present.includes(name) && digestOf(read(name) ?? "") !== digest;
  const isSealed = !present.includes(MANIFEST_DIGEST) || read(MANIFEST_DIGEST)?.toString() === digestLine(text);
  const problems = [
    ...expected.filter((name) => !present.includes(name)).map((name) => `${name} is missing.`),
    ...present.filter((name) => !expected.includes(name)).map((name) => `${name} was added.`),
    ...Object.entries(manifest.files)
      .filter(isChanged)
      .map(([name]) => `${name} was changed.`),
    ...(isSealed ? [] : [`${MANIFEST} or ${MANIFEST_DIGEST} was changed.`]),
    ...signatureProblems(
      text,
      present.includes(SIGNATURE) ? (read(SIGNATURE) ?? Buffer.alloc(0)) : undefined,
      signer,
      trusted,
    ),
  ];
  return { problems, manifest, signer: signer && fingerprintOf(signer) };
}
