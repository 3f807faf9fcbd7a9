// Follows the tutorial and the README's crash bug as a reader does, and checks each exit code and quoted line.
// Usage: npx tsx testing/manual.ts TARBALL. It needs redis-server and Postgres, and starts its own of each.
import assert from "node:assert/strict";
import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import type { Token } from "marked";
import { endOf, launch } from "../runner/target/process.ts";
import { StartedTarget } from "../runner/target/started.ts";
import { between, type Example, examplesIn, misquoted, tokensOf } from "./markdown.ts";
import { freePort } from "./ports.ts";
import { startPostgres } from "./postgres.ts";

const ROOT = fileURLToPath(new URL("..", import.meta.url));
const COMMAND_MS = 300_000;

/** A reader's shell in a new folder, which runs the examples of a part of a page. What one exports, the next one sees. */
function shellIn(folder: string, variables: Record<string, string>): (part: Token[]) => Promise<void> {
  // Under GitHub Actions, the failures that the pages show on purpose would become annotations.
  const inherited = Object.entries(process.env).filter(([name]) => !/^(ONCEPROOF|GITHUB)_/.test(name));
  const env = { ...Object.fromEntries(inherited), ...variables, EXPORTS: `${folder}.exports` };
  mkdirSync(folder);
  writeFileSync(env.EXPORTS, "");

  const run = async ({ command, exitCode, quoted }: Example): Promise<void> => {
    console.log(command.replace(/^/gm, "  | "));
    const script = `exec 2>&1; source "$EXPORTS"; trap 'export -p > "$EXPORTS"' EXIT\n${command}`;
    const child = launch(["bash", "-eo", "pipefail", "-c", script], { folder, env });
    const end = await endOf(child, COMMAND_MS);
    await child.kill();
    const output = child.stdout();
    assert(end === exitCode, `The page says exit code ${exitCode}, but it was ${end ?? "too slow"}:\n${output}`);
    for (const quotation of quoted) {
      const line = misquoted(quotation, output);
      assert(line === undefined, `The page quotes this line:\n${line}\nBut the output was:\n${output}`);
    }
    console.log(`ok: exit code ${exitCode}${quoted.length > 0 ? ", and the quoted output" : ""}`);
  };
  return async (part) => {
    const examples = examplesIn(part);
    assert(
      examples.some(({ exitCode, quoted }) => exitCode === 1 && quoted.length > 0),
      "The page shows no failure.",
    );
    for (const example of examples) await run(example);
  };
}

async function followTutorial(scratch: string, tarball: string): Promise<void> {
  const command = 'exec redis-server --port $PORT --bind 127.0.0.1 --save ""';
  const redis = new StartedTarget(command, `http://127.0.0.1:${await freePort()}`, scratch, {});
  await redis.start();
  try {
    // These two are what the page asks the reader to set, before its first step.
    const variables = { ONCEPROOF_PACKAGE: tarball, REDIS_URL: redis.url.replace("http", "redis") };
    const run = shellIn(join(scratch, "tutorial"), variables);
    await run(between(tokensOf(`${ROOT}docs/tutorial.md`), "1. "));
  } finally {
    await redis.stop();
  }
}

/** The README's reader works in a clone. This is as much of one as its commands need, so that their reports go here. */
async function followReadme(scratch: string): Promise<void> {
  const clone = join(scratch, "clone");
  const postgres = await startPostgres();
  try {
    const run = shellIn(clone, { DATABASE_URL: await postgres.newDatabase() });
    for (const path of ["package.json", "dist", "examples"]) symlinkSync(ROOT + path, join(clone, path));
    await run(between(tokensOf(`${ROOT}README.md`), "A crash bug", "Install"));
  } finally {
    await postgres.stop();
  }
}

const [tarball] = process.argv.slice(2);
assert(tarball, "Usage: npx tsx testing/manual.ts TARBALL");
const scratch = mkdtempSync(join(tmpdir(), "onceproof-manual-"));
try {
  await followTutorial(scratch, resolve(tarball));
  await followReadme(scratch);
  console.log("The tutorial and the README's crash bug work as they are written.");
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
