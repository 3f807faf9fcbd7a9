import { clientFaults } from "../reference-client/faults.ts";
import type { Payer, PayerOptions } from "../reference-client/payer.ts";
import type { Payment, Provider } from "../reference-client/provider.ts";
import { type PayerStep, payerAction } from "./payer-action.ts";

// The driver behind `client --fault`. It is apart from `payer`, so that no flag of the real one makes it unsafe.
const [fault, step] = process.argv.slice(2);
const { ONCEPROOF_URL: url, ONCEPROOF_STATE: state, ONCEPROOF_TIMEOUT_MS: timeoutMs } = process.env;
const { make } = clientFaults.find(({ name }) => name === fault) ?? {};

async function* listIgnoringErrors(provider: Provider): AsyncGenerator<Payment> {
  try {
    yield* provider.list();
  } catch {
    // The list ends at the error.
  }
}

/** The payer holds an old payout while its list fails. That second safeguard would hide a fault in the lookup. */
function createFaultyPayer(options: PayerOptions): Payer {
  if (!make) throw new Error(`There is no client fault named ${fault}.`);
  if (step !== "replay") return make(options);
  return make({ ...options, provider: { ...options.provider, list: () => listIgnoringErrors(options.provider) } });
}

await payerAction(step as PayerStep, { url, state, timeoutMs: Number(timeoutMs) }, createFaultyPayer);
