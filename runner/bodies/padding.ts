import { randomBytes } from "node:crypto";
import jsonpointer from "jsonpointer";
import { edited, isWithin } from "../../base/edit.ts";
import type { Body } from "../../base/json.ts";
import type { Settings } from "../config/settings.ts";
import { tolerances } from "../config/tolerances.ts";
import { sitesOf } from "./changes.ts";
import type { Site } from "./sorts.ts";

/** Numbers, dates, UUIDs and codes such as GBP. */
const NOT_TEXT = /^(?:[\d.:TZ+-]+|[\da-f-]{36}|[A-Z]{2,3})$/;
/** With no digit, no word of it is taken for an id or a marker where a reply echoes it. */
const LETTERS = Buffer.from("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ");
const WORD_LENGTH = 12;

function takesLongText({ value, schema }: Site): boolean {
  const isFree = ["enum", "const", "format", "pattern"].every((keyword) => schema[keyword] === undefined);
  const hasRoom = schema.maxLength === undefined || Number(schema.maxLength) >= tolerances.largeTextBytes;
  return typeof value === "string" && !NOT_TEXT.test(value) && isFree && hasRoom;
}

/** The pointers of the texts in a body that may be made very long, the most promising first. */
export function paddableIn(settings: Settings, body: Body, marker: string): string[] {
  const { guarded } = settings.addressing;
  return sitesOf(settings, body, marker)
    .filter((site) => takesLongText(site) && (guarded === undefined || !isWithin(site.pointer, guarded)))
    .map(({ pointer }) => pointer);
}

/** Random words, which a store cannot compress to under its limit. */
function randomText(length: number): string {
  const bytes = randomBytes(length);
  for (let at = 0; at < length; at++) {
    const isGap = at % WORD_LENGTH === 0 && at < length - 1;
    bytes[at] = isGap ? 0x20 : (LETTERS[(bytes[at] as number) % LETTERS.length] as number);
  }
  return bytes.toString("latin1");
}

const textAt = (body: Body, pointer: string): string => String(jsonpointer.get(body, pointer));

/** A body with one of its texts made large. */
export function padded(body: Body, pointer: string): Body {
  const text = textAt(body, pointer);
  return edited(body, pointer, text + randomText(Math.max(2, tolerances.largeTextBytes - text.length)));
}

/** A padded body with one character changed, this share of the way through its large text. */
export function changedAt(body: Body, pointer: string, share: number): Body {
  const text = textAt(body, pointer);
  const at = Math.floor((text.length - 1) * share);
  return edited(body, pointer, text.slice(0, at) + (/a/i.test(text.charAt(at)) ? "b" : "a") + text.slice(at + 1));
}
