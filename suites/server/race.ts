import { tolerances } from "../../runner/config/tolerances.ts";
import type { Call, Reply } from "../../runner/scenario/call.ts";
import { TryAgain } from "../../runner/scenario/endings.ts";
import type { Plan } from "../../runner/scenario/plan.ts";
import type { RaceReply } from "../../runner/scenario/race.ts";
import { isInFlight, isOutage, isSuccess, matches, resembles, summary } from "../../runner/scenario/reply.ts";
import type { Scenario } from "../../runner/scenario/scenario.ts";
import { hasReplayHeader } from "../../runner/scenario/signs.ts";
import type { Stage } from "../../runner/scenario/stage.ts";
import type { RuleId } from "../../spec/rules/all.ts";
import { describeReply } from "../../spec/terms.ts";
import { byTurns, constraintOf, each, remainingIn } from "./steps.ts";

/** The racer that was carried out, as far as its reply shows. */
function winnerOf({ contract, learnt, saysNotYet }: Stage, replies: Reply[]): Reply {
  const isReplay = (reply: Reply): boolean =>
    hasReplayHeader(reply, learnt.signs.replayHeader) ||
    (contract.replay.reply !== undefined && matches(reply, contract.replay.reply));
  const served = replies.filter((reply) => isSuccess(reply) && !saysNotYet(reply));
  const winner = served.find((reply) => !isReplay(reply)) ?? served[0];
  if (winner) return winner;
  const seen = `none did; the first got ${summary(replies[0] as Reply)}`;
  throw new TryAgain(
    seen,
    "one call of a race gets 2xx",
    replies.map(({ id }) => id),
  );
}

/** The losers that got no replay must be told to retry. */
async function checkRefused(stage: Stage, winner: Reply, refused: Reply[]): Promise<void> {
  const { check, contract, remark } = stage;
  const odd = refused.find((reply) => !isInFlight(reply, contract));
  const expected = `the replay, or ${contract.inFlight ? describeReply(contract.inFlight.reply) : "a reply that says to retry"}`;
  // The API's own constraint stops a second send even where the key does not, so its refusal gives the race away.
  const constraint = await constraintOf(stage, winner.call);
  const caught = constraint && (odd ?? refused.find((reply) => reply.text !== "" && resembles(reply, constraint)));
  if (caught)
    check(caught).that(false, expected, `${summary(caught)}, so only the API's own constraint stopped a second send`);
  else if (odd && contract.inFlight) check(odd).that(false, expected, undefined, { detail: "refusal in flight" });
  else if (odd) remark(`a call that loses a race gets ${odd.status}.`);
}

/** Races equal calls, and returns their replies. */
async function raceOnce(stage: Stage, calls: Call[]): Promise<RaceReply[]> {
  const { race, check, relation } = stage;
  const replies = await race(calls);
  const winner = winnerOf(stage, replies);
  const losers = replies.filter((reply) => reply !== winner);
  if (!losers.every((reply) => check(reply).isNotNew(winner))) return replies;
  check(winner.call).sentOnce();
  const refused = losers.filter((reply) => relation(winner, reply) === "refusal" && !isOutage(reply));
  if (refused.length > 0) await checkRefused(stage, winner, refused);
  return replies;
}

/** Off loopback, each round is a real send. */
const REMOTE_ROUNDS = 6;
/** A round that does not count is repeated, up to this many attempts for each required round. */
const ATTEMPTS_PER_ROUND = 3;
/** The part of the rate limit that a first try leaves to the scenarios that run beside it. */
const SPARE_CALLS = 150;

/** A race that is lost one time in six survives 36 rounds in 1 run of 700. */
export const roundsOf = ({ thorough, isLocal }: Plan): number => (thorough ? 60 : isLocal ? 36 : REMOTE_ROUNDS);

const nearsLimit = ({ load }: Stage, replies: Reply[]): boolean =>
  replies.some((reply) => remainingIn(reply) < SPARE_CALLS || (reply.wasLimited && !load().sheds));

type RoundOutcome = "concurrent" | "refused" | "staggered";

/** A round is concurrent if the first two calls that the target accepted were released together. */
function classifyRound(replies: RaceReply[]): RoundOutcome {
  const [firstMs, secondMs] = replies
    .filter(({ wasLimited }) => !wasLimited)
    .map(({ releasedAtMs }) => releasedAtMs)
    .sort((a, b) => a - b);
  if (firstMs === undefined || secondMs === undefined) return "refused";
  return secondMs - firstMs <= tolerances.releaseGapMs ? "concurrent" : "staggered";
}

function describeShortfall(counts: Record<RoundOutcome, number>, roundCount: number, wasCutShort: boolean): string {
  const progress = `Only ${counts.concurrent} of ${roundCount} race rounds were completed`;
  if (wasCutShort) {
    return `${progress} within the rate limit. Raise the target's limit and \`rateLimit\`, or use --thorough, which waits for it.`;
  }
  if (counts.staggered > counts.refused) {
    return (
      `${progress}: in ${counts.staggered} others, the calls left over ${tolerances.releaseGapMs} ms apart. ` +
      "Run again on a less busy machine, with at least two CPU cores."
    );
  }
  return (
    `${progress}: in ${counts.refused} others, the target refused calls that had to arrive together. ` +
    "Set `rateLimit`, or let the target accept two calls at once."
  );
}

/** By operation and rule, the concurrent rounds of a first try that had too few. The second try does not repeat them. */
const earlierRoundCounts = new WeakMap<Stage["learnt"], Partial<Record<RuleId, number>>>();

/**
 * Races new calls until `roundsOf` rounds were concurrent, however slow the target is. Fewer rounds never pass. A first
 * try stops near the rate limit. The second runs after the other scenarios, and waits for the limit for up to `limitedMs`.
 */
export async function raceRounds(stage: Stage, rule: RuleId, createCalls: (round: number) => Call[]): Promise<void> {
  const { thorough, isSecondTry, learnt, load, has, hasFindings, note } = stage;
  const roundCount = roundsOf(stage);
  const mayStopAtLimit = !thorough && roundCount > REMOTE_ROUNDS;
  const limitDeadline = performance.now() + (isSecondTry ? tolerances.limitedMs : 0);
  const earlierCount = earlierRoundCounts.get(learnt)?.[rule] ?? 0;
  const counts: Record<RoundOutcome, number> = { concurrent: earlierCount, refused: 0, staggered: 0 };
  // Off loopback, a repeated round is one more real send, and the network staggers the calls anyway.
  const toleratedCount = roundCount === REMOTE_ROUNDS ? REMOTE_ROUNDS / 2 : 0;
  const getMissingCount = (): number => roundCount - counts.concurrent - Math.min(counts.staggered, toleratedCount);
  let attemptCount = 0;
  let runningCount = 0;
  let isNearLimit = false;
  let wasCutShort = false;
  const needsRound = (): boolean =>
    runningCount < getMissingCount() && attemptCount < ATTEMPTS_PER_ROUND * roundCount && !hasFindings();

  // Where the races would be what the run waits for, several go at a time, unless the target has shown little room.
  const lanes = learnt.roundTripMs > tolerances.slowRoundTripMs ? [0, 1, 2] : has("hold") ? [0] : [0, 1];
  await each(lanes, async (lane) => {
    while (needsRound() && (lane === 0 || runningCount === 0 || load().hasRoom)) {
      isNearLimit ||= load().spareCalls <= SPARE_CALLS;
      wasCutShort = mayStopAtLimit && isNearLimit && performance.now() >= limitDeadline;
      if (wasCutShort) return;
      runningCount++;
      const replies = await raceOnce(stage, createCalls(attemptCount++));
      runningCount--;
      counts[classifyRound(replies)]++;
      isNearLimit ||= nearsLimit(stage, replies);
    }
  });
  if (hasFindings()) return;
  if (getMissingCount() > 0) {
    earlierRoundCounts.set(learnt, { ...earlierRoundCounts.get(learnt), [rule]: counts.concurrent });
    throw new TryAgain(describeShortfall(counts, roundCount, wasCutShort));
  }
  if (roundCount === REMOTE_ROUNDS) {
    note(`off loopback, a race has only ${REMOTE_ROUNDS} rounds, so a rare one may be missed. --thorough runs 60.`);
  }
}

function getRacerCount({ thorough, isSecondTry, has, load }: Stage): number {
  if (thorough) return 32;
  // Under a low rate limit, the number of rounds matters more than their size.
  if (isSecondTry && load().spareCalls <= SPARE_CALLS) return 3;
  return has("count") ? 6 : 4;
}

export const burst: Scenario = {
  rule: "flight.race",
  title: "equal calls that arrive together are one send, round after round",
  sends: roundsOf,
  run: (stage) =>
    raceRounds(stage, "flight.race", (round) =>
      Array(getRacerCount(stage)).fill(stage.newCall({ via: byTurns(stage.learnt.carriers, round) })),
    ),
};
