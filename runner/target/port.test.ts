import { randomInt } from "node:crypto";
import { expect } from "vitest";
import { exec, ROOT, test } from "../../testing/machine.ts";
import { reservePort } from "./port.ts";

/** The port that another process is given. */
async function reservedElsewhere(candidates) {
  const code = `import { reservePort } from "./runner/target/port.ts"; console.log((await reservePort([${candidates}])).port)`;
  const { stdout } = await exec(process.execPath, ["--import", "tsx", "--input-type=module", "-e", code], {
    cwd: ROOT,
  });
  return Number(stdout);
}

test("a port on which nothing listens yet goes to no other process, until it is released or its holder ends", async () => {
  // No other test asks for one of these.
  const first = randomInt(10_000, 10_900);
  const { port, release } = await reservePort([first]);
  expect([port, await reservedElsewhere([first, first + 1])]).toEqual([first, first + 1]);
  expect(await reservedElsewhere([first, first + 1])).toBe(first + 1);
  release();
  expect(await reservedElsewhere([first, first + 1])).toBe(first);
});
