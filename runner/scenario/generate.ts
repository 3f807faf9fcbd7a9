import fc from "fast-check";
import type { OwnEvent, Trial } from "./trial.ts";

/** A generator that starts with the hardest value, and shrinks from there as `within` would. */
export function startingAt<T>(value: T, within: fc.Arbitrary<T>): fc.Arbitrary<T> {
  return new (class extends fc.Arbitrary<T> {
    generate = (): fc.Value<T> => new fc.Value(value, undefined);
    canShrinkWithoutContext = (one: unknown): one is T => within.canShrinkWithoutContext(one);
    shrink = (one: T, context: unknown): fc.Stream<fc.Value<T>> => within.shrink(one, context);
  })();
}

export interface Shrinking {
  seed: number;
  /** Further tries that may be spent on finding smaller cases. */
  tries: number;
  /** The rate limit has calls to spare. */
  hasSpare(): boolean;
}

const isFirm = (event: OwnEvent): boolean => event.type === "expectation" && !event.detail && !event.mayRetry;

/**
 * Tries one value from each generator, side by side. A value that fails is shrunk for as long as there are tries to
 * spare, and only the findings of the smallest are recorded.
 */
export async function forEachGenerated<T>(
  trial: Trial,
  { seed, tries, hasSpare }: Shrinking,
  generators: fc.Arbitrary<T>[],
  test: (value: T, record: (event: OwnEvent) => void) => Promise<void>,
): Promise<void> {
  let triesLeft = tries;

  const tryOne = async (generator: fc.Arbitrary<T>, at: number): Promise<void> => {
    let smallest: OwnEvent[] | undefined;
    let thrown: { error: unknown } | undefined;
    const property = fc.asyncProperty(generator, async (value) => {
      if (smallest && (triesLeft-- <= 0 || !hasSpare())) return true;
      const found: OwnEvent[] = [];
      try {
        await test(value, (event) => (event.type === "expectation" ? found.push(event) : trial.record(event)));
      } catch (error) {
        if (!smallest) thrown = { error };
        return true;
      }
      if (found.some(isFirm) || !smallest) smallest = found;
      return !found.some(isFirm);
    });
    await fc.check(property, { seed: seed + at, numRuns: 1, unbiased: true });
    for (const event of smallest ?? []) trial.record(event);
    if (thrown) throw thrown.error;
  };
  await Promise.all(generators.map(tryOne));
}
