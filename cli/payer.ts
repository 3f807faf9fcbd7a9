import { type Command, Option } from "commander";
import { wholeNumber } from "./options.ts";
import type { PayerFlags, PayerStep } from "./payer-action.ts";

const STEPS: Record<PayerStep, string> = {
  send: "pay the payouts in a file or on standard input: CSV or JSON with id, supplier, invoice, amount, currency",
  replay: "retry the unfinished payouts (the dead letter queue)",
  cancel: "stop payouts for good, and free their invoices once it is certain that they were not paid",
  queue: "show the dead letter queue, with each payout's age against the key's lifetime",
  reconcile: "compare the provider's list with the journal, and flag each invoice that was paid twice",
};

export function addPayer(program: Command): void {
  const payer = program
    .command("payer")
    .summary("the reference client, which cannot pay twice")
    .description("The reference client. The provider's API key is read from ONCEPROOF_API_KEY.");
  for (const [step, about] of Object.entries(STEPS)) {
    const command = payer
      .command(step)
      .description(about)
      .addOption(new Option("--url <url>", "the provider").env("ONCEPROOF_URL"))
      .addOption(new Option("--state <dir>", "where the journal is kept").env("ONCEPROOF_STATE"))
      .addOption(
        new Option("--timeout-ms <ms>", "for each request")
          .env("ONCEPROOF_TIMEOUT_MS")
          .argParser(wholeNumber(1, 3_600_000)),
      )
      .action(async () => {
        const { payerAction } = await import("./payer-action.ts");
        const operands = step === "cancel" ? { ids: command.args } : { file: command.args[0] };
        await payerAction(step as PayerStep, { ...command.opts<PayerFlags>(), ...operands });
      });
    if (step === "cancel") command.argument("<id...>");
    if (step === "send") {
      command
        .argument("[file]")
        .option(
          "--again <id>",
          "this payout is meant as a further payment of its invoice; may be repeated",
          (id: string, earlier: string[] = []) => [...earlier, id],
        );
    }
    if (step !== "queue" && step !== "reconcile") {
      command.option("--same-provider", "the journal's account has a new URL or API key");
    }
  }
}
