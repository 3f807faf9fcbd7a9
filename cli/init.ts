import { type Command, Option } from "commander";

export function addInit(program: Command): void {
  program
    .command("init")
    .description("write a first config from an OpenAPI file, or list its operations that take an idempotency key")
    .argument("<openapi-file>", "OpenAPI 2.0, 3.0 or 3.1, as YAML or JSON")
    .option(
      "--operation <operation>",
      'such as "POST /orders"; may be repeated',
      (one: string, others: string[] = []) => [...others, one],
    )
    .addOption(new Option("--all", "write every operation that takes a key").conflicts("operation"))
    .option("--to <file>", "the config to write; never overwritten", "onceproof.yaml")
    .action(async (file, flags) => (await import("./init-action.ts")).initAction(file, flags));
}
