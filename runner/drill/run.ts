import pLimit from "p-limit";
import { ruleById } from "../../spec/rules/all.ts";
import type { Fault } from "./audit.ts";
import { isClockCommand } from "./client.ts";
import { type ClientClock, probeClock } from "./clock-probe.ts";
import { type Drill, type Performed, perform, record, type Setup } from "./drill.ts";

/** A late drill starts when no more than this many others are left. */
const QUIET_DRILLS = 4;

const UNSEEN = "The client's clock was not seen to move, since `queue` showed no age that followed it.";

const OR_UNMOVED = "Its clock was not seen to move: if it reads one that the drill did not reach, see --clock.";

function standing({ client: { clock } }: Setup): string {
  if (clock === undefined) {
    return "The client goes by the real clock, and not by ONCEPROOF_NOW. Move that with --clock faketime or --clock COMMAND.";
  }
  return isClockCommand(clock)
    ? "The --clock command did not move the client's clock."
    : "libfaketime did not move the client's clock, as with Go or a static binary. Use ONCEPROOF_NOW or --clock COMMAND.";
}

/** A drill neither fails nor passes on a jump in time that the client is known to have missed. */
function heeding(clock: ClientClock, { rule, needsClock }: Drill, done: Performed, setup: Setup): Performed {
  if (clock === "moves") return done;
  if (clock === "stands") {
    return {
      ...done,
      faults: done.faults.filter(({ restsOnClock }) => !restsOnClock),
      untested: done.untested && !done.isOptional ? done.untested : standing(setup),
      isOptional: false,
    };
  }
  // No clock would bring back a payout that the client no longer has in its queue.
  const mayBeClock = ({ restsOnClock, harm }: Fault): boolean =>
    restsOnClock === true && !(clock === "unlisted" && harm === "lost send");
  const faults = done.faults.map((fault) =>
    mayBeClock(fault) ? { ...fault, cause: `${fault.cause ?? ruleById(rule).cause} ${OR_UNMOVED}` } : fault,
  );
  if (needsClock !== "seen" || done.untested) return { ...done, faults };
  return { ...done, faults, untested: UNSEEN, isOptional: true };
}

/** What the jumps in time did not reach. */
function notMoved(clock: ClientClock | undefined, setup: Setup): string[] {
  const { client, redis, moved } = setup;
  if (clock === undefined) return [];
  const ownClock = {
    moves: client.clock
      ? undefined
      : "The real clock: it was not moved, so code that reads it saw no time pass. Set --clock.",
    stands: `The client's clock: it did not move. ${standing(setup)}`,
    unseen:
      "The client's clock: it was not seen to move, since `queue` showed no age that followed it." +
      (client.clock ? "" : " The real clock was not moved; set --clock if the client reads it."),
  }[clock === "unlisted" ? "unseen" : clock];
  const ttls = redis
    ? !moved.isRedisUsed && "Redis: the client never connected to $REDIS_URL, so none of its keys was aged."
    : "Redis and other stores: their TTLs were not aged, so a record that would have expired was still there. Set --redis.";
  const older =
    moved.hasOlderKeys &&
    "Redis: the client used keys that were there before the run, or that another client wrote. They were not aged or removed, so drills shared them. Use an empty database.";
  return [ownClock, ttls, older].filter((line) => typeof line === "string");
}

/** Runs the drills into the history, and returns what they could not show, and the drills that their rules may pass without. */
export async function runAll(
  drills: Drill[],
  setup: Setup,
  isSerial: boolean,
  onDone: () => void,
): Promise<{ notShown: string[]; optionalDrills: Set<Drill> }> {
  // A clock command and a Redis are one thing for all drills, and the client names its keys alike in each.
  const isShared = isClockCommand(setup.client.clock) || setup.redis !== undefined;
  const inTurn = pLimit(isSerial || isShared ? 1 : Number.POSITIVE_INFINITY);
  const probe = (): Promise<ClientClock> => inTurn(() => probeClock(setup));
  let clock = drills.some(({ needsClock }) => needsClock) ? probe() : undefined;

  let left = drills.filter(({ isLate }) => !isLate).length;
  let startLate = (): void => {};
  const quiet = new Promise<void>((resolve) => {
    startLate = resolve;
  });
  if (left <= QUIET_DRILLS) startLate();

  const leftOpen: string[] = [];
  const optionalDrills = new Set<Drill>();
  const runOne = async (drill: Drill, at: number): Promise<void> => {
    if (drill.isLate) await quiet;
    const done = await inTurn(() => perform(drill, setup, at)).finally(() => --left <= QUIET_DRILLS && startLate());
    const isTimed = drill.needsClock !== undefined || done.faults.some(({ restsOnClock }) => restsOnClock);
    if (isTimed) clock ??= probe();
    const judged = isTimed && clock ? heeding(await clock, drill, done, setup) : done;
    record(judged, setup);
    if (judged.faults.length === 0 && !judged.untested) leftOpen.push(...judged.stage.notShown);
    if (judged.isOptional) optionalDrills.add(drill);
    onDone();
  };
  // Each drill cleans up after itself, so all must end before an error is passed on.
  const ends = await Promise.allSettled([clock, ...drills.map(runOne)]);
  for (const end of ends) if (end.status === "rejected") throw end.reason;
  return { notShown: [...notMoved(await clock, setup), ...leftOpen], optionalDrills };
}
