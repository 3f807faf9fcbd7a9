import { describeSeconds } from "../../base/time.ts";
import { tolerances } from "../../runner/config/tolerances.ts";
import type { Call, Reply } from "../../runner/scenario/call.ts";
import { TryAgain, Untested } from "../../runner/scenario/endings.ts";
import { isSuccess, matches, secondsAhead } from "../../runner/scenario/reply.ts";
import type { Scenario, StageWith } from "../../runner/scenario/scenario.ts";
import { isKnown } from "../../runner/scenario/signs.ts";
import type { Contract } from "../../spec/contract.ts";
import { distinct } from "./send.ts";
import { wasSentAgain } from "./steps.ts";

type Clocked = StageWith<"clock">;

export const lifetimeOf = ({ retention }: Contract): number => retention?.seconds ?? 0;
export const marginOf = (contract: Contract): number =>
  Math.min(tolerances.expiryMarginSeconds, lifetimeOf(contract) / 20);

/** The moments around a key's end, in whole seconds from its first call. An expired key may be refused before it is free. */
function momentsOf(contract: Contract): { margin: number; justShort: number; justPast: number; free: number } {
  const [lifetime, margin] = [lifetimeOf(contract), Math.ceil(marginOf(contract))];
  const justPast = lifetime + margin;
  return {
    margin,
    justShort: lifetime - margin,
    justPast,
    free: justPast + (contract.retention?.refusal?.seconds ?? 0),
  };
}

async function sendAt({ clock }: Clocked, seconds: number, call: Call, label: string = "repeat"): Promise<Reply> {
  await clock.reach(seconds);
  return call.send(`${label} at ${describeSeconds(seconds)}`);
}

/** Real time passes too. If the margin ran out before the repeat was made, the key had a right to expire. */
function replaysInTime({ contract, check }: Clocked, first: Reply, repeat: Reply): boolean {
  if ((repeat.until - first.at) / 1000 < momentsOf(contract).margin) return check(repeat).replays(first);
  throw new TryAgain("Moving the clock took longer than the margin that is left before a key expires.");
}

const NOT_MOVED =
  "The target's clock was not seen to move: no key expired, and neither its Date header nor the answer of `clock` " +
  'showed the new time. Have `clock` answer with the target\'s time, as in {"now": "2030-01-01T00:00:00Z"}.';

/** A call for a new resource would go to another path, where its key may be new however young it is. */
const movesPath = ({ call }: Reply): boolean => call.anew().fields.path !== call.fields.path;

/** Whether a repeat that cannot be carried out again, since its resource is used up, was no longer known for one. */
const isUnknown = ({ relation }: Clocked, first: Reply, repeat: Reply): boolean =>
  ["refusal", "new"].includes(relation(first, repeat));

async function hasExpired(stage: Clocked, first: Reply): Promise<boolean> {
  const { contract, operation, relation } = stage;
  if (movesPath(first)) return isUnknown(stage, first, await first.call.send("repeat past the key's lifetime"));
  const later = await first.call.anew().send("repeat past the key's lifetime");
  const refusal = contract.retention?.refusal?.reply;
  if (refusal && matches(later, refusal)) return true;
  return operation.unique ? isSuccess(later) && !isKnown(relation(first, later)) : wasSentAgain(stage, first, later);
}

/** A key that is still there proves nothing if time stood still. So the clock goes on until it is seen to move. */
async function seeClockMove(stage: Clocked, first: Reply, repeat: Reply): Promise<void> {
  const { contract, clock } = stage;
  const lifetime = lifetimeOf(contract);
  if (secondsAhead(first, repeat) > lifetime / 2) return clock.sawItWork();
  // A repeat may renew a key, so the later jumps are each longer than a lifetime.
  for (const seconds of [momentsOf(contract).justPast, 2.1 * lifetime, 35 * lifetime]) {
    await clock.reach(Math.round(seconds));
    if (clock.wasSeenToMove || (await hasExpired(stage, first))) return clock.sawItWork();
  }
  throw new Untested(NOT_MOVED);
}

const kept: Scenario = {
  rule: "expiry.kept",
  title: "a repeat just short of the key's lifetime is replayed",
  alone: "clock",
  when: ({ isPlanted }) => !isPlanted,
  async run(stage) {
    const first = await stage.begin(stage.newCall());
    const repeat = await sendAt(stage, momentsOf(stage.contract).justShort, first.call);
    if (!replaysInTime(stage, first, repeat) || (await wasSentAgain(stage, first, repeat))) return;
    await seeClockMove(stage, first, repeat);
  },
};

/** Where the contract says so, an expired key is refused from its end until just before it is free. */
async function isRefusedMeanwhile(stage: Clocked, early: Call, late: Call): Promise<void> {
  const { check, contract } = stage;
  const [refusal, { margin, justPast, free }] = [contract.retention?.refusal, momentsOf(contract)];
  if (!refusal) return;
  check(await sendAt(stage, justPast, early)).matches(refusal.reply);
  if (refusal.seconds > 3 * margin) check(await sendAt(stage, free - 2 * margin, late)).matches(refusal.reply);
}

/** A key that never expires looks the same as a clock that does not reach the keys. */
const hintOf = ({ clock }: Clocked): string | undefined =>
  clock.caveat ??
  (clock.wasSeenToMove ? undefined : "Nothing showed that the clock moved either, so check that `clock` works.");

/** Sends two calls once the clock has reached a moment. */
async function bothAt({ clock }: Clocked, seconds: number, calls: [Call, string][]): Promise<[Reply, Reply]> {
  await clock.reach(seconds);
  return (await Promise.all(calls.map(([call, label]) => call.send(`${label} at ${describeSeconds(seconds)}`)))) as [
    Reply,
    Reply,
  ];
}

async function isNoLongerKnown(stage: Clocked, first: Reply): Promise<void> {
  const repeat = await sendAt(stage, momentsOf(stage.contract).free, first.call);
  if (stage.relation(first, repeat) === "unclear")
    throw new Untested("The reply does not show whether the key was known.");
  stage
    .check(repeat)
    .that(isUnknown(stage, first, repeat), "no replay", undefined, { against: first, hint: hintOf(stage) });
}

const freed: Scenario = {
  rule: "expiry.freed",
  title: "just past its lifetime a key is new again, and is kept anew",
  alone: "clock",
  when: ({ isPlanted }) => !isPlanted,
  standsOn: [kept, distinct],
  sends: 4,
  async run(stage) {
    const { newCall, begin, check, relation, contract } = stage;
    const { justShort, free } = momentsOf(contract);
    const [repeated, untouched] = await Promise.all([begin(newCall()), begin(newCall(), "another first call")]);
    if (relation(repeated, await sendAt(stage, justShort, repeated.call)) === "new") {
      throw new Untested("The key expired too early. See expiry.kept.");
    }
    await isRefusedMeanwhile(stage, repeated.call, untouched.call);

    if (movesPath(repeated)) return isNoLongerKnown(stage, repeated);

    const [same, other] = [repeated.call.anew(), untouched.call.withNewMarker()];
    const [renewed, replaced] = await bothAt(stage, free, [
      [same, "the same body"],
      [other, "another body"],
    ]);
    if (!(check(renewed).isNew(repeated, hintOf(stage)) && check(replaced).isNew(untouched, hintOf(stage)))) return;

    const repeats = await bothAt(
      stage,
      free + justShort,
      [same, other].map((call) => [call, "repeat of the new send"]),
    );
    replaysInTime(stage, renewed, repeats[0]);
    replaysInTime(stage, replaced, repeats[1]);
    check(repeated.call).sentAlongWith(same, untouched.call, other);
  },
};

export const expiryScenarios: Scenario[] = [kept, freed];
