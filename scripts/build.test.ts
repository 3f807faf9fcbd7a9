import { readdirSync, readFileSync } from "node:fs";
import { isBuiltin } from "node:module";
import { expect, test } from "vitest";
import manifest from "../package.json" with { type: "json" };
import { ROOT } from "../testing/machine.ts";

const read = (file) => readFileSync(`${ROOT}${file}`, "utf8");
const built = readdirSync(`${ROOT}dist`)
  .filter((file) => /\.c?js$/.test(file))
  .map((file) => read(`dist/${file}`))
  .join("\n")
  .replaceAll("\\\n", "");

test("the built package loads every library that it declares, and no other", () => {
  const loads = built.matchAll(/\b(?:from|import\(?|require\d*\()\s*"((?:@[\w-]+\/)?\w[\w:-]*)[\w./-]*"/g);
  const loaded = [...new Set([...loads].map(([, name]) => name))].sort();
  const declared = Object.keys({ ...manifest.dependencies, ...manifest.peerDependencies });
  expect(loaded.filter((name) => !isBuiltin(name))).toEqual(declared.sort());
});

test("the one library that is copied has its licence, and is declared at just that version", () => {
  expect(manifest.dependencies.zod).toBe(JSON.parse(read("node_modules/zod/package.json")).version);
  expect(read("dist/THIRD-PARTY-NOTICES.txt")).toContain(read("node_modules/zod/LICENSE"));
});
