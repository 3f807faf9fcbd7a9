import type { Resource, Scenario } from "../scenario/scenario.ts";

/** Scenarios that run together. */
export interface Turn<T> {
  scenarios: T[];
  /** What the run is doing meanwhile. */
  about: string;
  alone?: Resource;
  /** The next turn starts without waiting for it, and every later one that is not `besideSlow` waits for it. */
  isSlow?: boolean;
  besideSlow?: boolean;
  /** It may lose or hide sends that are still due, so they are counted first. */
  countsFirst?: boolean;
}

export interface Means {
  apps: number;
  hasEffects: boolean;
}

type Taking = Pick<Turn<never>, "about" | "besideSlow" | "countsFirst">;

/** What taking each resource does to everyone else. Those that spoil the least come first. */
const TAKING: Record<Resource, (means: Means) => Taking> = {
  keys: () => ({ about: "replaying the run's first key" }),
  sink: () => ({ about: "watching lone repeats" }),
  process: () => ({ about: "restarting the target", countsFirst: true }),
  dependencies: () => ({ about: "breaking calls at each step", countsFirst: true }),
  // Moving the clock may expire the records that `effects` reads.
  clock: ({ hasEffects }) => ({ about: "moving the clock", countsFirst: hasEffects }),
  // A second app's limit can be used up while the first app's calls wait. The only app's comes last, so nothing waits for it.
  "rate limit": ({ apps }) => ({
    about: "counting against the rate limit",
    besideSlow: apps > 1,
    countsFirst: apps === 1,
  }),
};

/** Puts scenarios in turns, by what they declare, so that as much as possible overlaps the longest hold. */
export function turnsOf<T extends { scenario: Pick<Scenario, "alone" | "isSlow"> }>(all: T[], means: Means): Turn<T>[] {
  const shared = (isSlow: boolean): T[] =>
    all.filter(({ scenario }) => !scenario.alone && Boolean(scenario.isSlow) === isSlow);
  const own = (Object.keys(TAKING) as Resource[]).map(
    (alone): Turn<T> => ({
      ...TAKING[alone](means),
      alone,
      scenarios: all.filter(({ scenario }) => scenario.alone === alone),
    }),
  );
  return [
    { scenarios: shared(true), about: "making calls", isSlow: true, besideSlow: true },
    { scenarios: shared(false), about: "making calls", besideSlow: true },
    ...own.filter(({ besideSlow }) => besideSlow),
    ...own.filter(({ besideSlow }) => !besideSlow),
  ].filter(({ scenarios }) => scenarios.length > 0);
}
