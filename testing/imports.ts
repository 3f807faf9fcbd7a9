import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path/posix";

/** Each source file under these folders, with the files of the project that it imports. A missing folder throws. */
export function importsUnder(root, folders) {
  const sources = folders.flatMap((folder) =>
    readdirSync(join(root, folder), { recursive: true })
      .filter((name) => name.endsWith(".ts") && !name.endsWith(".test.ts"))
      .map((name) => join(folder, name)),
  );
  const importsOf = (file) =>
    [...readFileSync(join(root, file), "utf8").matchAll(/(?:from |import\(?\s*)"(\.[^"]+\.ts)"/g)].map(([, path]) =>
      join(dirname(file), path),
    );
  return new Map(sources.map((file) => [file, importsOf(file)]));
}

/** The same graph with each file replaced by its folder. */
export function byFolder(graph) {
  const folders = new Map();
  for (const [file, imports] of graph) {
    const own = dirname(file);
    folders.set(
      own,
      [...new Set([...(folders.get(own) ?? []), ...imports.map((one) => dirname(one))])].filter((one) => one !== own),
    );
  }
  return folders;
}

/** One circle of a graph, or nothing if it has none. */
export function circleIn(graph) {
  const cleared = new Set();
  const visit = (node, path) => {
    if (path.includes(node)) return [...path.slice(path.indexOf(node)), node];
    if (cleared.has(node)) return undefined;
    for (const next of graph.get(node) ?? []) {
      const circle = visit(next, [...path, node]);
      if (circle) return circle;
    }
    cleared.add(node);
  };
  return [...graph.keys()].map((node) => visit(node, [])).find(Boolean);
}

/** The imports that lead to a top-level folder which the importer's own may not use. */
export function forbiddenIn(graph, allowed) {
  const topOf = (file) => file.split("/")[0];
  return [...graph].flatMap(([file, imports]) =>
    imports
      .filter((one) => ![topOf(file), ...allowed[topOf(file)]].includes(topOf(one)))
      .map((one) => `${file} imports ${one}`),
  );
}
