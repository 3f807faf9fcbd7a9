import { tolerances } from "../config/tolerances.ts";
import type { Break } from "../history/breaks.ts";
import { Lockstep } from "../target/lockstep.ts";
import { crashAtEach } from "./crash.ts";
import { Faults } from "./faults.ts";
import { Healer } from "./heal.ts";
import { Leases } from "./leases.ts";
import { type Means, Round } from "./round.ts";
import type { Site } from "./site.ts";
import { plainCall, type Survey } from "./survey.ts";

/** One operation's steps, and the faults that they are to meet. */
export interface Surveyed {
  site: Site;
  survey: Survey;
  breaks: Break[];
}

/** Every operation is retried at once, so that one jump of the clock ends the leases of all. */
async function followUp(rounds: Round[], { tracer, clock }: Site): Promise<void> {
  const { reach, leave } = new Lockstep(async (seconds) => clock?.advance(seconds), rounds.length);
  tracer.letAllMove();
  const endings = await Promise.allSettled(rounds.map((round) => round.followUp(reach).finally(leave)));
  for (const ending of endings) if (ending.status === "rejected") throw ending.reason;
}

async function inRounds(all: [Means, Break[]][], cause: (rounds: Round[]) => Promise<void>): Promise<void> {
  const rounds: Round[] = [];
  try {
    for (const [means, breaks] of all) {
      if (breaks.length > 0) rounds.push(new Round(means, breaks, (await plainCall(means.site)).reply));
    }
    for (let tried = 0; tried < tolerances.recovery.tries; tried++) await cause(rounds);
    if (rounds[0]) await followUp(rounds, rounds[0].means.site);
  } finally {
    for (const round of rounds) round.close();
  }
}

/**
 * Breaks calls, heals each fault, and retries as a client does. What it sees goes into the history, and is not judged here.
 * Crashes come last and are counted apart, so that no other fault is blamed for what a restart loses.
 */
export async function explore(operations: Surveyed[]): Promise<void> {
  const all = operations.map(({ site, survey, breaks }) => {
    const [faults, healer, leases] = [new Faults(site, survey), new Healer(site, survey), new Leases(site, survey)];
    return { means: { site, survey, faults, healer, leases }, breaks };
  });
  const chosen = (isCrash: boolean): [Means, Break[]][] =>
    all.map(({ means, breaks }) => [means, breaks.filter(({ fault }) => (fault === "crash") === isCrash)]);

  await inRounds(chosen(false), async (rounds) => {
    for (const round of rounds) await round.breakEach();
  });
  await inRounds(chosen(true), crashAtEach);
}
