import { tolerances } from "../config/tolerances.ts";
import { until } from "../recovery/site.ts";
import type { Access } from "../scenario/access.ts";
import type { Call } from "../scenario/call.ts";
import { deliveryLimitMs } from "../scenario/sends.ts";
import { holds, isDistinct, type Parts } from "../target/aliases.ts";
import type { Count } from "../target/effects.ts";
import { control } from "./control.ts";

/** `effects` as it counts a marker: by what stands for it, less what `before` adds. A deleted row counts as one too. */
export function countThrough(effects: Count, preparer: Access["preparer"]): Count {
  return async (marker) => {
    const text = preparer.countedBy(marker);
    return text === undefined ? 0 : Math.abs((await effects(text)) - preparer.countBefore);
  };
}

/** The kinds of delivery in which a call shows for sure, and the sites at which it may. */
function tracesOf({ marker }: Call, { preparer }: Access, heard: Parts[]): { kinds: string[]; sites: string[] } {
  const alias = preparer.countedBy(marker) as string;
  const isSure = (text: string): boolean => text.includes(marker) || (isDistinct(alias) && holds(text, alias));
  return {
    kinds: heard.flatMap(({ kind, leaves }) => (leaves.some(({ text }) => isSure(text)) ? [kind] : [])),
    sites: heard.flatMap(({ leaves }) => leaves.flatMap(({ text, site }) => (holds(text, alias) ? [site] : []))),
  };
}

/**
 * Learns to tell an operation's sends from those of its `before` requests, and from other numbers that equal an id. It
 * compares two calls with a third that is prepared and never sent, and returns that one. No other call may run meanwhile.
 */
export async function learnCounts(
  access: Access,
  newCall: () => Call,
  effects: Count | undefined,
  isStarting: () => boolean,
): Promise<Call> {
  const { sink, preparer, settings } = access;
  const unsent = newCall();
  const { heard, stop } = sink?.listen() ?? { heard: [], stop: () => {} };
  try {
    const sent = [await control(access, newCall, isStarting)];
    // It stands between the two, so that no other id keeps step with theirs.
    await unsent.prepare();
    const unsentAt = heard.length;
    preparer.countBefore = await (effects?.(preparer.countedBy(unsent.marker) as string) ?? 0);
    sent.push(await control(access, newCall));

    const compare = (): { own: string[]; all: string[]; foreign: ReturnType<typeof tracesOf> } => {
      const foreign = tracesOf(unsent, access, heard);
      const [first = [], second = []] = sent.map(({ call }) => Object.values(tracesOf(call, access, heard)).flat());
      const all = first.filter((one) => second.includes(one));
      return { all, foreign, own: all.filter((one) => ![...foreign.kinds, ...foreign.sites].includes(one)) };
    };
    const limitMs = !sink ? 0 : effects ? tolerances.lagMarginMs : deliveryLimitMs(settings);
    const hasOwn = await until(() => compare().own.length > 0, limitMs);
    const { own, all, foreign } = compare();
    // Deliveries that `before` waits for are never counted, so they may look just like the operation's own.
    const isLate = Object.values(tracesOf(unsent, access, heard.slice(unsentAt))).flat().length > 0;
    for (const site of hasOwn || isLate ? own : all) preparer.habits.sites.add(site);
    for (const kind of hasOwn || isLate ? foreign.kinds : []) preparer.habits.foreign.add(kind);
    return unsent;
  } finally {
    stop();
  }
}
