import { keyedOperations, noKeyIn, startingConfig } from "../api/init.ts";
import { writeNewFile } from "../api/write.ts";
import { oneLine } from "../reports/escape.ts";
import { columns, complain, say } from "./print.ts";

interface Flags {
  operation?: string[];
  all?: boolean;
  to: string;
}

function warn(warnings: string[]): void {
  for (const warning of warnings) complain(`warning: ${oneLine(warning)}`);
}

export function initAction(file: string, { operation, all, to }: Flags): void {
  if (all || operation) {
    const { text, warnings } = startingConfig(file, operation ?? "all", to);
    writeNewFile(to, text);
    warn(warnings);
    const check = warnings.length > 0 ? "see to the warnings in it, " : "";
    say(`Wrote ${to}. Set its url and credentials, ${check}and then: onceproof run --config ${to}`);
    return;
  }
  const { keyed, warnings } = keyedOperations(file);
  warn(warnings);
  if (keyed.length === 0) say(noKeyIn(file));
  else {
    say(columns(keyed.map(({ operation, carrier }) => [operation, carrier].map(oneLine))));
    say('\nChoose one with --operation "METHOD /path", or take them all with --all.');
  }
}
