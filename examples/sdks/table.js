// Rewrites the table in docs/sdks.md from a run of each driver.
import { readFileSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { sdk } from "../../dist/index.js";

const here = (path) => fileURLToPath(new URL(path, import.meta.url));
/** The installed package, how it is set up, and the driver with its arguments. */
const ROWS = [
  ["stripe", "", "stripe.js"],
  ["stripe", "`maxNetworkRetries: 0`", "stripe.js", "stripe", "0"],
  ["stripe-22", "`maxNetworkRetries: 0`", "stripe.js", "stripe-22", "0"],
  ["resend-4.4.0", "a timeout `signal`", "resend.js", "resend-4.4.0"],
  ["resend", "a timeout `signal`", "resend.js"],
  ["modern-treasury", "", "modern-treasury.js"],
  ["square", "a key from the driver", "square.js"],
  ["openai", "the `idempotencyKey` option", "openai.js"],
  ["ky", "", "ky.js"],
  ["ky", "POST retried, no key added", "ky.js", "post"],
  ["got", "POST retried, a key from the driver", "got.js"],
  ["axios-retry", "no key added", "axios-retry.js"],
  ["undici", "`RetryAgent`", "undici.js"],
  ["ofetch", "`retry: 2`, a key from the driver", "ofetch.js"],
];

const lines = [];
for (const [folder, setUp, driver, ...words] of ROWS) {
  const { name, version } = JSON.parse(readFileSync(here(`node_modules/${folder}/package.json`), "utf8"));
  const { verdict, rules } = await sdk({ command: [process.execPath, here(driver), ...words] });
  const cells = rules.map(({ status, level }) =>
    status === "fail" ? (level === "must" ? "**fail**" : "warns") : status.replace("not-applicable", "n/a"),
  );
  const heads = ["Package", "Set up with", "Verdict", ...rules.map(({ id }) => `\`${id}\``)];
  if (lines.length === 0) lines.push(heads, Array(heads.length).fill("---"));
  lines.push([`${name} ${version}`, setUp || "defaults", verdict, ...cells]);
  console.log(lines.at(-1).join("  "));
}
const table = lines.map((cells) => `| ${cells.join(" | ")} |\n`).join("");
const page = here("../../docs/sdks.md");
writeFileSync(page, readFileSync(page, "utf8").replace(/(<!-- table -->\n).*(<!-- end -->)/s, `$1${table}$2`));
