import { availableParallelism } from "node:os";
import pLimit from "p-limit";
import { launch } from "../runner/target/process.ts";
import { BIN, here, row, timed, withServer } from "./measure.ts";

const LONGEST_MS = 3_600_000;
const range = (count) => Array.from({ length: count }, (_, n) => n);

/** Keeps every core busy for the length of `use`. */
export async function whileBusy(use) {
  const spin = `for (const end = Date.now() + ${LONGEST_MS}; Date.now() < end; );`;
  const spinners = range(availableParallelism()).map(() =>
    launch([process.execPath, "-e", spin], { env: process.env }),
  );
  return use().finally(() => Promise.all(spinners.map((spinner) => spinner.kill())));
}

export async function steady() {
  const holds = (n) =>
    timed(["--import", import.meta.resolve("tsx"), here("steady-case.ts"), String(n)]).then(Boolean, (error) =>
      console.error(error.message),
    );
  const passed = (await whileBusy(() => pLimit(4).map(range(200), holds))).filter(Boolean).length;
  row(
    "200 full runs on correct servers, 4 at a time, with a busy loop on each core",
    `${200 - passed} with a failed must`,
    "none",
    passed === 200,
  );
}

export async function race() {
  for (const [fault, what] of [
    ["check-then-set", "A check-then-set race 1 ms wide"],
    ["rare-race", "The same for one key in six"],
  ]) {
    await withServer(`${BIN} serve --fault ${fault} --rate-limit off`, async ({ url }) => {
      const caught = await pLimit(1).map(range(100), () =>
        timed([BIN, "run", url], { code: 1 }).then(Boolean, () => false),
      );
      const count = caught.filter(Boolean).length;
      row(`${what}, in another process, by URL-only runs`, `caught in ${count} of 100`, "at least 99", count >= 99);
    });
  }
}
