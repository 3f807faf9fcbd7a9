import { execFileSync } from "node:child_process";
import { BIN, here, inTurns, row, seconds, timed } from "./measure.ts";

export async function sdk() {
  execFileSync("npm", ["ci", "--prefix", here("../examples/sdks"), "--ignore-scripts", "--silent"]);
  const driver = [process.execPath, here("../examples/sdks/stripe.js")];
  const [ms] = await inTurns(3, [() => timed([BIN, "sdk", "--complete", "--", ...driver])]);
  row("`onceproof sdk` on the stripe SDK", seconds(ms), "at most 10 s", ms <= 10_000);
}
