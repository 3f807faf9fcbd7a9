import { hash } from "node:crypto";
import { type Body, type Json, type JsonObject, mapScalars, places } from "../base/json.ts";
import type { Helper } from "./operation.ts";

export const PLACEHOLDER = /\{\{\s*([\w.-]+)\s*\}\}/g;

export function placeholdersIn(template: Json): Set<string> {
  const texts = places(template).flatMap(({ value }) => (typeof value === "string" ? [value] : []));
  return new Set(texts.flatMap((text) => [...text.matchAll(PLACEHOLDER)].map(([, name]) => name as string)));
}

/** The names that these requests of `setup` or `before` give values to. */
export const savedBy = (helpers: Helper[] = []): string[] => helpers.flatMap(({ save = {} }) => Object.keys(save));

/** A copy with every string changed. */
export function mapStrings(value: Json, change: (text: string) => Json): Json {
  return mapScalars(value, (scalar) => (typeof scalar === "string" ? change(scalar) : scalar));
}

export const isPlaceholder = (text: string): boolean => text.match(PLACEHOLDER)?.[0] === text;

/** A placeholder with no value stays as it is, to be filled in later. */
export function fillText(text: string, values: JsonObject, encode: (value: string) => string = String): string {
  return text.replace(PLACEHOLDER, (whole, name) =>
    Object.hasOwn(values, name) ? encode(String(values[name])) : whole,
  );
}

/** Fills one placeholder, and leaves the others. */
export function fillOne(text: string, name: string, value: string): string {
  return text.replace(PLACEHOLDER, (whole, found) => (found === name ? value : whole));
}

/** A string that is one placeholder and no more takes its value's type. */
export function fill(template: Body, values: JsonObject): Body {
  return mapStrings(template, (text) => {
    const [name] = isPlaceholder(text) ? placeholdersIn(text) : [];
    return name !== undefined && Object.hasOwn(values, name) ? (values[name] ?? null) : fillText(text, values);
  }) as Body;
}

/** A header whose value is not known yet is left out. */
export function fillHeaders(headers: Record<string, string>, values: JsonObject): Record<string, string> {
  const isKnown = (text: string): boolean =>
    !text.includes("{{") || [...placeholdersIn(text)].every((name) => Object.hasOwn(values, name));
  return Object.fromEntries(
    Object.entries(headers).flatMap(([name, text]) => (isKnown(text) ? [[name, fillText(text, values)]] : [])),
  );
}

/** A copy in which each of these placeholders has another name. */
export function renamed<T extends Json>(template: T, names: string[], rename: (name: string) => string): T {
  const values = Object.fromEntries(names.map((name) => [name, `{{${rename(name)}}}`]));
  return mapStrings(template, (text) => fillText(text, values)) as T;
}

/** A call's `{{uuid}}` follows from its marker, so that the two are always renewed together. */
export function uuidOf(marker: string): string {
  return hash("md5", marker).replace(/^(.{8})(.{4}).(.{3}).(.{3})/, "$1-$2-4$3-8$4-");
}
