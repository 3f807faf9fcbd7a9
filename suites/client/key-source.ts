import type { DrillStage } from "../../runner/drill/drill.ts";
import type { Payout } from "../../runner/drill/provider.ts";

/**
 * Where a client's keys come from.
 * - `template`: each is the same text around the payout's own fields.
 * - `reproducible`: a process with empty state makes the same keys again, as from a hash.
 * - `generated`: neither was seen, so two processes agree on a key only through a shared store.
 */
export type KeySource = "template" | "reproducible" | "generated";

export interface KeyProbe {
  source: KeySource;
  /** The client wrote to its state directory or used the relayed Redis, both of which the probe resets. */
  hasVisibleState: boolean;
  /** The duration of one `send`, which is an upper bound on the client's start-up. */
  sendMs: number;
}

async function sendAndGetKeys({ client, provider }: DrillStage, payouts: Payout[]): Promise<Map<Payout, string>> {
  await client.run("send", payouts);
  return new Map(provider.log.flatMap(({ payout, key }) => (payout && key ? [[payout, key] as const] : [])));
}

function getTemplate([{ id, invoice, supplier, amount }, key]: [Payout, string]): string {
  return [id, invoice, supplier, String(amount)].reduce((text, field) => text.replaceAll(field, "\0"), key);
}

/** Sends the same payouts twice, each time with a new provider, state directory and Redis keys. */
export async function probeKeySource({ runIsolated }: DrillStage): Promise<KeyProbe> {
  const first = await runIsolated(async (stage) => {
    const payouts = stage.newPayouts(2);
    const startMs = performance.now();
    const keys = await sendAndGetKeys(stage, payouts);
    return { payouts, keys, sendMs: performance.now() - startMs, hasVisibleState: stage.client.hasVisibleState() };
  });
  const secondKeys = await runIsolated((stage) => {
    for (const payout of first.payouts) stage.provider.expect(payout);
    // Another order, so that a key from a counter or a row id changes.
    return sendAndGetKeys(stage, [...stage.newPayouts(1), ...first.payouts.toReversed()]);
  });

  const templates = new Set([...first.keys, ...secondKeys].map(getTemplate));
  const isTemplate = first.keys.size > 0 && secondKeys.size > 0 && templates.size === 1;
  const isReproducible = first.payouts.every(
    (payout) => first.keys.has(payout) && first.keys.get(payout) === secondKeys.get(payout),
  );
  const source = isTemplate ? "template" : isReproducible ? "reproducible" : "generated";
  return { source, hasVisibleState: first.hasVisibleState, sendMs: first.sendMs };
}
