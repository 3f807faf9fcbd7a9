import { type Manifest, SELF_ATTESTED } from "../api/bundle.ts";
import { verify } from "../api/verify.ts";
import { oneLine } from "../reports/escape.ts";
import { columns, say } from "./print.ts";

/** A list under one heading, an item a row. */
const listed = (heading: string, items: string[]): string[][] =>
  items.map((item, at) => [at === 0 ? heading : "", item]);

function rowsOf({
  target,
  operations = [],
  contract,
  weakenedBy,
  date,
  capabilities,
  notTried = [],
  notShown,
  versions,
}: Manifest): string[][] {
  const caveat = weakenedBy?.length
    ? `${contract.isModified ? ", modified" : ""}, with the caveats below`
    : contract.isModified
      ? ", with terms changed by the config (see contract.openapi.yaml)"
      : "";
  const rules = Object.entries(notShown).map(([id, status]) => `${id} (${status})`);
  const gaps = [...notTried, ...(rules.length > 0 ? [rules.join(", ")] : [])];
  return [
    ["Target:", target],
    ...operations.map((one) => ["Operation:", one]),
    ["Contract:", contract.name + caveat],
    ...listed("Weakened by:", weakenedBy ?? []),
    ["Passed on:", `${date}, with onceproof ${versions.onceproof}`],
    ["Capabilities:", capabilities.join(", ")],
    ...listed("Not shown:", gaps.length > 0 ? gaps : ["nothing"]),
  ];
}

export function verifyAction(folder: string, { key }: { key?: string }): void {
  const { problems, manifest, signer } = verify(folder, { key });
  if (problems.length > 0 || !manifest) {
    process.exitCode = 1;
    say(["The bundle is NOT valid.", ...problems.map((problem) => `  ${oneLine(problem)}`)].join("\n"));
    return;
  }

  const rows = rowsOf(manifest);
  say(`The bundle is intact.\n${columns(rows.map((row) => row.map(oneLine)))}\n${SELF_ATTESTED}`);
  if (key) say(`It was signed with the key that you gave, ${signer}, and has not changed since.`);
  else if (signer) {
    say(
      `It is signed with ${signer}. That key comes from the bundle itself, so it shows who made it only if you pass their key with --key.`,
    );
  } else {
    say(
      "It is unsigned. That shows that no file was damaged by accident. It cannot show who made it, or that nobody rewrote it along with its digests.",
    );
  }
}
