import { hash } from "node:crypto";
import { existsSync } from "node:fs";
import * as z from "zod";
import { readJson } from "../../base/document.ts";
import { replaceFiles } from "../../base/files.ts";
import type { Body } from "../../base/json.ts";
import { parseExactJson, writeJson } from "../../base/json-text.ts";
import { Problem, reasonOf } from "../../base/problem.ts";
import type { Secrets } from "../../base/secrets/secrets.ts";
import { recalledText, storedText } from "../../base/secrets/stored-reply.ts";
import { CARRIER_NAMES } from "../../spec/carriers.ts";
import type { Incoming } from "../http/client.ts";

const time = z.iso.datetime();

const plantedKey = z.looseObject({
  key: z.string(),
  marker: z.string(),
  carrier: z.enum(CARRIER_NAMES),
  path: z.string(),
  /** As JSON, with credentials hidden. */
  body: z.string(),
  /** Tells whether a later run has put the same credentials back. Files of 0.1.0 lack it. */
  check: z.string().optional(),
  /** The target took the key at some time between these two. */
  sentAt: time,
  answeredAt: time,
  reply: z.looseObject({ status: z.int(), location: z.string().optional(), body: z.string() }),
});

const proof = z.looseObject({ ageSeconds: z.number(), at: time });

const plantings = z.looseObject({
  /** The contract, target and app that these keys belong to. */
  owner: z.string(),
  keys: z.array(plantedKey),
  /** The oldest key that was seen kept, and the youngest that was seen refused or free. */
  kept: proof.optional(),
  refused: proof.optional(),
  freed: proof.optional(),
});

const fileSchema = z.looseObject({ format: z.literal(1), beds: z.array(plantings) });

export type PlantedKey = z.output<typeof plantedKey>;
export type Plantings = z.output<typeof plantings>;

type Request = { path: string; body: Body };

/** Too short to help anyone guess a password in the request. */
const checkOf = ({ path, body }: Request): string => hash("sha256", path + writeJson(body)).slice(0, 3);

/** Keys left in a target by earlier runs, to be judged by their real age. One file can serve several targets. */
export class Planted {
  readonly own: Plantings;
  readonly #file: string;
  readonly #isOurs: (one: Plantings) => boolean;
  readonly #secrets: Secrets;

  constructor(file: string, owner: string, secrets: Secrets) {
    this.#file = file;
    this.#secrets = secrets;
    // An earlier release may have stored the owner's name with less of it masked.
    const hide = (text: string): string => secrets.hide(text);
    this.#isOurs = (one) => hide(one.owner) === hide(owner);
    this.own = { keys: [], ...this.#read().beds.find(this.#isOurs), owner: hide(owner) };
    // A file that cannot be written is found out before any key is planted.
    this.save();
  }

  plant(
    call: Pick<PlantedKey, "key" | "marker" | "carrier"> & Request,
    sentAt: string,
    { status, headers, text }: Incoming,
  ): void {
    const { key, marker, carrier, path, body } = call;
    const stored = (part: string): string => storedText(part, marker, this.#secrets);
    this.own.keys.push({
      key,
      marker,
      carrier,
      path: this.#secrets.hideToRestore(path),
      body: this.#secrets.hideToRestore(writeJson(body)),
      check: checkOf(call),
      sentAt,
      answeredAt: new Date().toISOString(),
      reply: { status, location: headers.location && stored(headers.location), body: stored(text) },
    });
  }

  drop(isDone: (key: PlantedKey) => boolean): void {
    this.own.keys = this.own.keys.filter((key) => !isDone(key));
  }

  /** A key's first call, with this run's secrets put back. */
  requestOf({ path, body }: PlantedKey): Request {
    return { path: this.#secrets.restore(path), body: (parseExactJson(this.#secrets.restore(body)) ?? {}) as Body };
  }

  /** A secret in its request is not the one that it was planted with. */
  hasChanged(key: PlantedKey): boolean {
    return key.check !== undefined && key.check !== checkOf(this.requestOf(key));
  }

  /** A key's first reply, with each secret put back that a later reply has too. */
  replyOf({ marker, reply: { status, location = "", body } }: PlantedKey, later: Incoming): Incoming {
    const recalled = (part: string): string =>
      recalledText(part, marker, [later.text, later.headers.location ?? ""], this.#secrets);
    return { status, headers: { location: recalled(location) }, text: recalled(body) };
  }

  excerptOf({ reply }: PlantedKey): string {
    return this.#secrets.excerpt(reply.body, 200);
  }

  #read(): z.output<typeof fileSchema> {
    return existsSync(this.#file) ? readJson(this.#file, "file of planted keys", fileSchema) : { format: 1, beds: [] };
  }

  /** The file is read again first, so that what other targets' runs wrote in the meantime is kept. */
  save(): void {
    const stored = this.#read();
    const beds = [...stored.beds.filter((one) => !this.#isOurs(one)), ...(this.own.keys.length > 0 ? [this.own] : [])];
    try {
      replaceFiles([[this.#file, `${JSON.stringify({ ...stored, beds }, null, 2)}\n`]]);
    } catch (error) {
      throw new Problem(`Cannot write the file of planted keys ${this.#file}: ${reasonOf(error)}.`);
    }
  }
}
