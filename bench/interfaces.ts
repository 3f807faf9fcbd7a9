import { symlinkSync, writeFileSync } from "node:fs";
import { BIN, here, SCRATCH, timed } from "./measure.ts";

symlinkSync(here("../node_modules"), `${SCRATCH}/node_modules`);
// An installed package is loaded by Node, and not through vitest's transforms.
writeFileSync(`${SCRATCH}/vitest.config.mjs`, "export default { test: { server: { deps: { external: [/dist/] } } } };");

const from = (entry) => JSON.stringify(here(`../dist/${entry}.js`));

function flagsOf({ url, command, ...options }) {
  const flags = Object.entries(options).flatMap(([name, value]) =>
    value === true ? [`--${name}`] : [`--${name}`, String(value)],
  );
  return [...(url ? [url] : []), ...flags, ...(command ? ["--", ...command] : [])];
}

/** A program that fails if the gate is closed. */
const gated = (job, options) =>
  `const options = ${JSON.stringify(options)};
   if (onceproof.gate(await onceproof.${job}(options), options).gate.exitCode) throw new Error("The gate is closed.");`;

function inVitest(name, source) {
  writeFileSync(`${SCRATCH}/${name}.test.js`, `import { test } from "vitest"; ${source}`);
  return timed([here("../node_modules/vitest/vitest.mjs"), "run", `${name}.test.js`]);
}

/** Each times one job, `run` or `sdk`, with the library's options. Vitest's time is less that of an empty test file. */
export const INTERFACES = {
  CLI: (job, options) => timed([BIN, job, ...flagsOf(options)]),
  library: (job, options) =>
    timed(["--input-type=module", "-e", `import * as onceproof from ${from("index")}; ${gated(job, options)}`]),
  async vitest(job, options) {
    const source =
      job === "run"
        ? `import { testIdempotency } from ${from("vitest")}; testIdempotency(${JSON.stringify(options)});`
        : `import * as onceproof from ${from("index")}; test("${job}", async () => { ${gated(job, options)} }, 0);`;
    return (await inVitest("suite", source)) - (await inVitest("empty", 'test("nothing", () => {});'));
  },
};
