import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { Problem } from "../base/problem.ts";
import { bundled } from "./bundled.ts";
import { readContract, type Spec } from "./read-contract.ts";

const DEFAULT_CONTRACT = "xulo";

/** The bundled contract of that name, in any case of its letters. */
export function bundledContract(name: string): Spec | undefined {
  const lower = name.trim().toLowerCase();
  return Object.hasOwn(bundled, lower) ? bundled[lower] : undefined;
}

/** A bundled contract by its name, or the one in an OpenAPI file, whose path is taken from `folder`. */
export function loadContract(nameOrFile: string = DEFAULT_CONTRACT, folder: string = "."): Spec {
  const named = bundledContract(nameOrFile);
  if (named) return named;
  const file = resolve(folder, nameOrFile);
  if (nameOrFile.trim() === "" || !existsSync(file)) {
    const names = Object.keys(bundled).join(", ");
    throw new Problem(`There is no contract "${nameOrFile}". Name one of ${names}, or the path of an OpenAPI file.`);
  }
  return readContract(file);
}
