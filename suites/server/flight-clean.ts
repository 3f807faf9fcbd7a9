import type { Reply } from "../../runner/scenario/call.ts";
import { Untested } from "../../runner/scenario/endings.ts";
import type { Plan } from "../../runner/scenario/plan.ts";
import { isSuccess } from "../../runner/scenario/reply.ts";
import type { Scenario } from "../../runner/scenario/scenario.ts";
import type { Stage } from "../../runner/scenario/stage.ts";
import { flightScenarios } from "./flight.ts";

const NO_OVERLAP = "The target answered so fast that no two calls were seen to overlap.";

/** Off loopback, each round is a real send. */
const roundsOf = ({ isLocal, thorough }: Plan): number => (isLocal || thorough ? 6 : 1);

/** These fail for a second send in flight, and for a 500 where the contract names another reply. */
const stricter = flightScenarios.filter(({ rule }) => ["flight.race", "flight.wait", "flight.timeout"].includes(rule));

const isClean = ({ check }: Stage, first: Reply, repeat: Reply): boolean =>
  check(repeat).that(repeat.status !== 500, "no 500, but the replay or a reply that says to retry", undefined, {
    against: first,
  });

/** Races equal calls, and returns whether a reply showed that its call came while the first was in flight. */
async function raceRepeats(stage: Stage): Promise<boolean> {
  const { race, newCall, saysNotYet, isLocal } = stage;
  let hasOverlapped = false;
  for (let round = 0; round < roundsOf(stage); round++) {
    const replies = await race(Array(isLocal ? 4 : 2).fill(newCall()));
    const first = replies.find((reply) => isSuccess(reply) && !saysNotYet(reply));
    if (!first) continue;
    if (!replies.every((reply) => isClean(stage, first, reply))) return true;
    hasOverlapped ||= replies.some((reply) => saysNotYet(reply) && stage.relation(first, reply) !== "replay");
  }
  return hasOverlapped;
}

/** A repeat that waits on a row's lock gets its error only once the first call ends, so its reply is read after that. */
async function repeatHeld(stage: Stage): Promise<void> {
  const call = stage.newCall();
  const held = await stage.hold(call);
  const pending = held.meanwhile(call, "repeat during the first call");
  const early = await pending.within(held.dwellMs);
  const first = await held.release(early && isSuccess(early) ? early : undefined);
  isClean(stage, first, await pending.reply);
}

const heldAndRaced: Scenario = {
  rule: "flight.clean",
  title: "neither a repeat of a held call nor the loser of a race gets a 500",
  needs: ["hold"],
  when: ({ has }) => has("hold"),
  standsOn: stricter,
  sends: (plan) => 1 + roundsOf(plan),
  async run(stage) {
    const notHeld = await repeatHeld(stage).catch((error) =>
      error instanceof Untested ? error : Promise.reject(error),
    );
    // A claim that reads and then inserts breaks its constraint only in a race.
    if (stage.hasFindings() || (await raceRepeats(stage))) return;
    if (notHeld) throw notHeld;
  },
};

const raced: Scenario = {
  rule: "flight.clean",
  title: "no loser of a race gets a 500",
  when: ({ has }) => !has("hold"),
  standsOn: stricter,
  sends: roundsOf,
  async run(stage) {
    if (!(await raceRepeats(stage))) throw new Untested(`${NO_OVERLAP} Set \`sink\` or \`dependencies\` to hold one.`);
  },
};

export const cleanFlightScenarios: Scenario[] = [heldAndRaced, raced];
