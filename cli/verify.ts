import type { Command } from "commander";

export function addVerify(program: Command): void {
  program
    .command("verify")
    .description("check that a bundle from `certify` is unchanged, offline")
    .argument("<dir>", "the bundle's folder")
    .option("--key <pub.pem>", "require a signature by this Ed25519 public key")
    .action(async (folder, flags) => (await import("./verify-action.ts")).verifyAction(folder, flags));
}
