import { createRequire } from "node:module";

// This file is one folder below the package's root, in the source and in the build alike.
export const version: string = createRequire(import.meta.url)("../package.json").version;
