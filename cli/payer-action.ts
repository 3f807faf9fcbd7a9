import { existsSync } from "node:fs";
import { buffer } from "node:stream/consumers";
import { Problem, reasonOf } from "../base/problem.ts";
import { decodeExport, readText } from "../base/read-text.ts";
import { describeSeconds } from "../base/time.ts";
import { stateOf } from "../reference-client/finding.ts";
import {
  createPayer,
  type DeadLetter,
  httpProvider,
  type Outcome,
  type Payer,
  type Payment,
  type Provider,
  type Reconciliation,
} from "../reference-client/index.ts";
import { readPayouts } from "../reference-client/input.ts";
import { oneLine } from "../reports/escape.ts";
import { money } from "../reports/wording.ts";
import { bundled } from "../spec/bundled.ts";
import { columns, complain, say } from "./print.ts";

export type PayerStep = "send" | "replay" | "cancel" | "queue" | "reconcile";

export interface PayerFlags {
  url?: string;
  state?: string;
  timeoutMs?: number;
  file?: string;
  again?: string[];
  ids?: string[];
  sameProvider?: boolean;
}

const NAMED = 20;
const SKEW_SECONDS = 300;
/** `queue` asks the provider only for the time, and does without it after this long. */
const TIME_REQUEST_MS = 2000;

/** ONCEPROOF_NOW is the time at the start. It runs on from there. */
function clock(): () => number {
  const { ONCEPROOF_NOW: given } = process.env;
  if (!given) return Date.now;
  if (!/^\d{4}-\d\d-\d\dT/.test(given) || Number.isNaN(Date.parse(given))) {
    throw new Problem("ONCEPROOF_NOW is not an ISO 8601 time.");
  }
  const startedAt = performance.now();
  return () => Date.parse(given) + Math.floor(performance.now() - startedAt);
}

/** A table for a person at a terminal, and JSON lines for a program. */
function print<T>(items: T[], heads: string[], cells: (item: T) => string[]): void {
  if (items.length === 0) return;
  if (process.stdout.isTTY) say(columns([heads, ...items.map((item) => cells(item).map(oneLine))]));
  else process.stdout.write(items.map((item) => `${JSON.stringify(item)}\n`).join(""));
}

function showQueue(letters: DeadLetter[]): void {
  print(letters, ["PAYOUT", "SUPPLIER", "AMOUNT", "AGE", "RESEND", "REASON"], (letter) => [
    letter.id,
    letter.supplier,
    money(letter.amount, letter.currency),
    `${describeSeconds(letter.ageSeconds)} of ${describeSeconds(letter.windowSeconds)}`,
    letter.state !== "open" ? "never" : letter.isProtected ? "key protects it" : "only after a lookup",
    letter.reason,
  ]);
}

function showOutcome({ paid, unfinished, canceled = [] }: Outcome): void {
  for (const { id, reason } of unfinished.slice(0, NAMED)) complain(oneLine(`${id}: ${reason}`));
  const counts = [
    `${paid.length} paid`,
    ...(canceled.length > 0 ? [`${canceled.length} canceled`] : []),
    `${unfinished.length} in the dead letter queue`,
  ];
  complain(`${counts.join(", ")}${unfinished.length > 0 ? ". See `payer queue`." : "."}`);
  if (unfinished.length > 0) process.exitCode = 1;
}

function showCancel({ paid, unfinished, canceled = [] }: Outcome): void {
  for (const id of canceled) complain(oneLine(`${id} is canceled.`));
  for (const id of paid) complain(oneLine(`${id} cannot be canceled: it has been paid.`));
  for (const { id, reason } of unfinished) complain(oneLine(`${id} is not canceled yet: ${reason}`));
  if (paid.length + unfinished.length > 0) process.exitCode = 1;
}

function showBooks(books: Reconciliation): void {
  const { paidTwice, missing, unpaid, uncanceled, different, foreign, unrecorded, unknown, pending, unconfirmed } =
    books;
  print(paidTwice, ["SUPPLIER", "INVOICE", "PAID MORE THAN ONCE"], ({ supplier, invoice, payments }) => [
    supplier,
    invoice,
    payments.map(({ id, amount, currency }) => `${money(amount, currency)} (${id})`).join(", "),
  ]);
  const describePayment = ({ reference, id, status }: Payment): string => `${reference || id} (${status})`;
  const gaps = {
    "of unknown outcome at the provider, and possibly paid": unknown.map(describePayment),
    "pending at the provider": pending.map(({ reference }) => reference),
    "attempted with an unknown outcome, and not in the provider's list": unconfirmed.map(({ id }) => id),
    "paid by the journal, and not in the provider's list": missing.map(({ id }) => id),
    "paid by the journal, and failed, returned or pending at the provider": unpaid.map(({ id }) => id),
    "canceled, and made by the provider all the same": uncanceled.map(({ id }) => id),
    "paid with other details than the journal's": different.map(({ reference }) => reference),
    "in the provider's list, and not in the journal": foreign.map((payment) =>
      stateOf(payment.status) === "paid" ? payment.reference || payment.id : describePayment(payment),
    ),
    "paid, and still in the queue until a replay": unrecorded.map(({ id }) => id),
  };
  for (const [what, ids] of Object.entries(gaps)) {
    if (ids.length > 0) {
      complain(oneLine(`${ids.length} ${what}: ${ids.slice(0, NAMED).join(", ")}${ids.length > NAMED ? ", …" : ""}`));
    }
  }
  complain(`${paidTwice.length} paid more than once.`);
  if ([paidTwice, missing, unpaid, uncanceled, different, unknown].some(({ length }) => length > 0))
    process.exitCode = 1;
}

function showSkew(provider: Provider, now: number): void {
  const seconds = (now - (provider.providerTime?.() ?? now)) / 1000;
  if (Math.abs(seconds) < SKEW_SECONDS) return;
  const ours = process.env.ONCEPROOF_NOW ? "ONCEPROOF_NOW" : "This machine's clock";
  complain(
    `${ours} is ${describeSeconds(Math.abs(seconds))} ${seconds < 0 ? "behind" : "ahead of"} the provider's clock.`,
  );
}

async function send(payer: Payer, { file, again }: PayerFlags): Promise<Outcome> {
  const batch = readPayouts(
    file && file !== "-"
      ? readText(file, "file of payouts", decodeExport)
      : decodeExport(await buffer(process.stdin), "The input"),
  );
  const payouts = [...batch.values()].map(({ payout }) => payout);
  return payer.send(payouts, { again, placeOf: (id) => batch.get(id)?.place });
}

function unreadable(error: unknown): never {
  if (error instanceof Problem) throw error;
  throw new Problem(`The provider's list could not be read to its end: ${reasonOf(error)}.`);
}

export async function payerAction(
  step: PayerStep,
  flags: PayerFlags,
  make: typeof createPayer = createPayer,
): Promise<void> {
  const { url = "", state, ids = [], sameProvider } = flags;
  const timeoutMs = step === "queue" ? TIME_REQUEST_MS : flags.timeoutMs;
  const apiKey = process.env.ONCEPROOF_API_KEY?.trim() ?? "";
  if (!state) throw new Problem("Name the journal's folder, with --state or ONCEPROOF_STATE.");
  if (step !== "queue" && !(/^https?:\/\//.test(url) && URL.canParse(url))) {
    throw new Problem("Give the provider's URL, with --url or ONCEPROOF_URL.");
  }
  if (step !== "queue" && !/^[!-~]+$/.test(apiKey)) {
    throw new Problem("Set ONCEPROOF_API_KEY to the provider's API key.");
  }
  if (step !== "send" && !existsSync(state)) complain(`There is no journal in ${state} yet.`);

  const [provider, now] = [httpProvider({ url, apiKey, timeoutMs }), clock()];
  const payer: Payer = make({
    provider,
    folder: state,
    keyLifetimeSeconds: bundled.payouts?.contract.retention?.seconds ?? 0,
    now,
    isSameProvider: sameProvider,
    onDamage: (lines) => complain(`Passed over torn journal lines: ${lines.slice(0, NAMED).join(", ")}.`),
  });
  // Any reply has the provider's time on it, an error too.
  if (step === "queue" && url && apiKey) await provider.lookup("onceproof-time").catch(() => {});

  if (step === "send") showOutcome(await send(payer, flags));
  else if (step === "replay") showOutcome(await payer.replay());
  else if (step === "cancel") showCancel(await payer.cancel(...ids));
  else if (step === "queue") showQueue(payer.queue());
  else showBooks(await payer.reconcile().catch(unreadable));
  showSkew(provider, now());
}
