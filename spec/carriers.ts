import { edited } from "../base/edit.ts";
import { type Body, type Json, pointerTo } from "../base/json.ts";
import type { Contract } from "./contract.ts";
import { fillOne } from "./template.ts";

export const CARRIER_NAMES = ["header", "body", "query", "path"] as const;

export type CarrierName = (typeof CARRIER_NAMES)[number];

/** A request before its body is written out. */
export interface Draft {
  path: string;
  headers: Record<string, string>;
  body: Body;
}

/** One place in a request where a key can go. */
export interface Carrier {
  name: CarrierName;
  put(draft: Draft, key: Json): Draft;
}

/** Where a body carries the key, as a JSON pointer. */
export function keyPointer({ key: { field } }: Contract): string | undefined {
  return field === undefined || field.startsWith("/") ? field : pointerTo("", field);
}

function inHeader(header: string, isQuoted: boolean): Carrier {
  const written = (key: string): string => (isQuoted ? `"${key.replace(/["\\]/g, "\\$&")}"` : key);
  return {
    name: "header",
    put: (draft, key) => ({ ...draft, headers: { ...draft.headers, [header.toLowerCase()]: written(String(key)) } }),
  };
}

function inBody(pointer: string): Carrier {
  return { name: "body", put: (draft, key) => ({ ...draft, body: edited(draft.body, pointer, key) }) };
}

function inQuery(name: string): Carrier {
  const pairOf = (key: Json): string => `${encodeURIComponent(name)}=${encodeURIComponent(String(key))}`;
  return {
    name: "query",
    put: (draft, key) => ({ ...draft, path: draft.path + (draft.path.includes("?") ? "&" : "?") + pairOf(key) }),
  };
}

function inPath(name: string): Carrier {
  return {
    name: "path",
    put: (draft, key) => ({ ...draft, path: fillOne(draft.path, name, encodeURIComponent(String(key))) }),
  };
}

/** A URL with an empty segment, or one of dots, is another route's, however that segment is encoded. */
export const fitsInPath = (key: Json | undefined): boolean => key !== undefined && !/^\.{0,2}$/.test(String(key));

export function carriersFor(contract: Contract): Carrier[] {
  const [{ header, query, path, quoted = false }, pointer] = [contract.key, keyPointer(contract)];
  return [
    ...(header ? [inHeader(header, quoted)] : []),
    ...(pointer ? [inBody(pointer)] : []),
    ...(query ? [inQuery(query)] : []),
    ...(path ? [inPath(path)] : []),
  ];
}

export const carriersOf = (contract: Contract): CarrierName[] => carriersFor(contract).map(({ name }) => name);

/** The rules about two carriers are about this pair. */
export const hasHeaderAndBody = ({ key }: Contract): boolean => key.header !== undefined && key.field !== undefined;
