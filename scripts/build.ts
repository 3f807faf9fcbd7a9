import { chmodSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { relative, resolve } from "node:path";
import { type BuildOptions, build, type Plugin } from "esbuild";
import manifest from "../package.json" with { type: "json" };
import { builtData } from "./built-data.ts";

const OUT = "dist";

/**
 * The one library that is copied, and only into the command line, where that saves start-up time. Its
 * version in package.json is exact, so what `npm audit` says of the installed one holds for the copy too.
 */
const COPIED = "zod";

/** Importing one of Node's modules reads all of its exports, and some of those load much more. Requiring it does not. */
const requiredBuiltins: Plugin = {
  name: "required-builtins",
  setup({ onResolve, onLoad }) {
    onResolve({ filter: /^node:/ }, ({ path, kind }) =>
      kind === "import-statement" ? { path, namespace: "builtin" } : undefined,
    );
    onLoad({ filter: /./, namespace: "builtin" }, ({ path }) => ({ contents: `module.exports = require("${path}");` }));
  },
};

const commands: Record<string, string> = { "faulty-payer": "cli/faulty-payer.ts" };

/** Each command imports one module when it runs, which becomes an entry point in `commands`. */
const leftForLater: Plugin = {
  name: "left-for-later",
  setup: ({ onResolve }) =>
    onResolve({ filter: /^\./ }, ({ path, kind, resolveDir }) => {
      if (kind !== "dynamic-import") return undefined;
      const file = relative(".", resolve(resolveDir, path));
      const name = file.replace(/\.ts$/, "").replace(/\W/g, "-");
      commands[name] = file;
      return { path: `./${name}.js`, external: true };
    }),
};

// Our own files are joined, since Node loads a few files much sooner than hundreds.
const shared = {
  outdir: OUT,
  write: false,
  bundle: true,
  packages: "external",
  minifyWhitespace: true,
  minifySyntax: true,
  lineLimit: 200,
  platform: "node",
  target: "node20.19",
} satisfies BuildOptions;

const modules = {
  ...shared,
  format: "esm",
  splitting: true,
  banner: {
    js: 'import { createRequire as requireFrom } from "node:module"; const require = requireFrom(import.meta.url);',
  },
  plugins: [requiredBuiltins],
} satisfies BuildOptions;

// The command line starts as one CommonJS file, since starting Node's module loader takes longer than --help does.
const start = await build({
  ...shared,
  entryPoints: { onceproof: "cli/main.ts" },
  format: "cjs",
  outExtension: { ".js": ".cjs" },
  define: { "import.meta.url": "__filename" },
  plugins: [leftForLater],
});
const library = { index: "api/index.ts", vitest: "api/vitest.ts", client: "reference-client/index.ts" };
const results = await Promise.all([
  start,
  build({ ...modules, entryPoints: library }),
  // Built together, the commands would share their code in dozens of small files, each of which takes time to load.
  ...Object.entries(commands).map(([name, file]) =>
    build({ ...modules, entryPoints: { [name]: file }, alias: { [COPIED]: `./node_modules/${COPIED}/index.js` } }),
  ),
]);

const notice = `The command line has a copy of ${COPIED} ${manifest.dependencies[COPIED]}, under this licence:`;
const files = [
  ...results.flatMap(({ outputFiles }) => outputFiles.map(({ path, text }) => [path, text] as const)),
  ...Object.entries(builtData()).map(([name, data]) => [`${OUT}/${name}.json`, JSON.stringify(data)] as const),
  [`${OUT}/THIRD-PARTY-NOTICES.txt`, `${notice}\n\n${readFileSync(`node_modules/${COPIED}/LICENSE`, "utf8")}`] as const,
];
mkdirSync(OUT, { recursive: true });
for (const file of readdirSync(OUT)) if (file !== "types") rmSync(`${OUT}/${file}`);
for (const [path, text] of files) writeFileSync(path, text);
chmodSync(`${OUT}/onceproof.cjs`, 0o755);
