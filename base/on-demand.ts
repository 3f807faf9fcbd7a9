import { createRequire } from "node:module";

const require = createRequire(import.meta.url);

// Most runs need none of these libraries, and each takes tens of milliseconds to load.
export const yaml = (): typeof import("yaml") => require("yaml");
export const qs = (): typeof import("qs") => require("qs");
export const xml = (): typeof import("fast-xml-parser") => require("fast-xml-parser");
export const loadPostgresUrlParser = (): typeof import("pg-connection-string") => require("pg-connection-string");

/** Data that `scripts/build.ts` made ahead of time. */
export const built = (name: "contracts" | "texts"): unknown => require(`#built/${name}`);
