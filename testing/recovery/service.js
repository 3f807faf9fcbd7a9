// What every service here shares, whatever its store.
import { charge, NotCharged } from "../../examples/postgres-service/bank.js";
import { created, OUTCOME_UNKNOWN } from "../../examples/postgres-service/http.js";

export * from "../../examples/postgres-service/bank.js";
export * from "../../examples/postgres-service/http.js";

export const log = (error) => console.error(error.message);

/** Makes one attempt, and returns the reply to store. If the bank surely made no charge, it calls `free` and throws. */
export async function chargeOnce(order, free = () => {}) {
  try {
    await charge(order);
    return created();
  } catch (error) {
    if (!(error instanceof NotCharged)) return OUTCOME_UNKNOWN;
    await free();
    throw error;
  }
}

/** Runs the calls of one key in turn, within this process. */
export function inTurn(createOrder) {
  const last = new Map();
  return (call) => {
    const run = () => createOrder(call);
    const turn = last.get(call.key)?.then(run, run) ?? run();
    last.set(call.key, turn);
    return turn.finally(() => last.get(call.key) === turn && last.delete(call.key));
  };
}
