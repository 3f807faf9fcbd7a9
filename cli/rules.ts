import type { Command } from "commander";
import { catalogue } from "../spec/rules/catalogue.ts";
import { columns, say } from "./print.ts";

async function action({ contract, json }: { contract?: string; json?: boolean }): Promise<void> {
  const rules = catalogue(
    contract === undefined ? undefined : (await import("../spec/load.ts")).loadContract(contract),
  );
  if (json) return say(JSON.stringify(rules, null, 2));
  const rows = rules.map(({ id, level, needs, statement, applies }) => [
    id,
    level,
    needs.join(", ") || "-",
    applies ? statement : `(not in this contract) ${statement}`,
  ]);
  say(columns([["RULE", "LEVEL", "NEEDS", "THE TARGET, THE CLIENT OR THE SDK..."], ...rows]));
}

export function addRules(program: Command): void {
  program
    .command("rules")
    .description("list every rule, with its level and what it needs")
    .option("--contract <name>", "word the rules for this contract; xulo by default")
    .option("--json", "as JSON")
    .action(action);
}
