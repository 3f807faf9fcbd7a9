import type { Command } from "commander";
import { withTargetFlags, withVerbose } from "./options.ts";

export function addCertify(program: Command): void {
  const command = program
    .command("certify")
    .description("run every rule, and on a pass write a self-attested certificate (a folder, the bundle)")
    .requiredOption("--config <file>", "a YAML or JSON config")
    .requiredOption("--out <dir>", "a new or empty folder for the bundle")
    .option("--sign <key.pem>", "sign the bundle with this Ed25519 private key");
  withTargetFlags(withVerbose(command)).action(async (flags) =>
    (await import("./certify-action.ts")).certifyAction(flags),
  );
}
