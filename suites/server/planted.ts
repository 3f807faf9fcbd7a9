import { describeSeconds } from "../../base/time.ts";
import type { Reply } from "../../runner/scenario/call.ts";
import { Untested } from "../../runner/scenario/endings.ts";
import { isSuccess } from "../../runner/scenario/reply.ts";
import type { Scenario } from "../../runner/scenario/scenario.ts";
import { hasReplayHeader, isKnown } from "../../runner/scenario/signs.ts";
import type { PlantedKey } from "../../runner/target/planted.ts";
import type { RuleId } from "../../spec/rules/all.ts";
import { lifetimeOf, marginOf } from "./expiry.ts";
import {
  bestGap,
  callOf,
  fileOf,
  type Planting,
  plant,
  progressOf,
  prove,
  relationTo,
  secondsSince,
} from "./planted-steps.ts";

/** Plants a key, judges older ones, and saves the file. `judge` returns the age that is still to be tested, if any. */
const plantedScenario = (
  rule: RuleId,
  title: string,
  judge: (stage: Planting) => Promise<number | undefined>,
): Scenario => ({
  rule,
  title,
  alone: "keys",
  when: ({ isPlanted }) => isPlanted,
  async run(stage) {
    try {
      const wanted = await judge(stage);
      await plant(stage);
      if (stage.hasFindings()) return;
      if (wanted !== undefined) throw new Untested(progressOf(stage, wanted));
      stage.note(progressOf(stage, lifetimeOf(stage.contract) - bestGap(stage)));
    } finally {
      fileOf(stage).save();
    }
  },
});

const isLive = ({ contract }: Planting, { sentAt }: PlantedKey): boolean => secondsSince(sentAt) < lifetimeOf(contract);

/** Repeats a planted key, and returns its age if it was replayed. */
async function ageIfKept(stage: Planting, planted: PlantedKey): Promise<number | undefined> {
  const [file, age] = [fileOf(stage), secondsSince(planted.answeredAt)];
  const reply = await callOf(stage, planted).send(`repeat of a key planted ${describeSeconds(age)} ago`);
  if (isKnown(relationTo(stage, planted, reply))) return age;
  if (file.hasChanged(planted)) {
    file.drop((key) => file.hasChanged(key));
    return void stage.note(
      "a secret in the request has changed, so the keys that were planted with the old one are dropped.",
    );
  }
  // If the repeat was carried out, the key has started a new life.
  if (isSuccess(reply)) file.drop((key) => key === planted);
  if (isLive(stage, planted) && !stage.check(reply).that(false, `a replay of ${file.excerptOf(planted)}`))
    file.own.kept = undefined;
  return undefined;
}

const kept = plantedScenario("expiry.kept", "the oldest planted key within its lifetime is replayed", async (stage) => {
  const [file, { contract }] = [fileOf(stage), stage];
  const lifetime = lifetimeOf(contract);
  if (contract.retention?.bound === "at-least") file.drop((key) => !isLive(stage, key));
  const oldest = file.own.keys.find(
    (key) => secondsSince(key.sentAt) < lifetime - marginOf(contract) && secondsSince(key.answeredAt) > 0,
  );
  return prove(stage, "kept", lifetime, oldest && (await ageIfKept(stage, oldest)))
    ? undefined
    : lifetime - bestGap(stage);
});

const olderThan = (stage: Planting, seconds: number): PlantedKey[] =>
  fileOf(stage).own.keys.filter(({ answeredAt }) => secondsSince(answeredAt) > seconds + marginOf(stage.contract));

/** Whether an expired key has been seen refused, where the contract says that it is. */
async function proveRefused(stage: Planting, freeAt: number): Promise<boolean> {
  const { check, contract } = stage;
  const [refusal, lifetime] = [contract.retention?.refusal, lifetimeOf(contract)];
  if (!refusal) return true;
  const expired = olderThan(stage, lifetime).findLast(
    ({ sentAt }) => secondsSince(sentAt) < freeAt - marginOf(contract),
  );
  const isRefused =
    expired && check(await callOf(stage, expired).send("repeat of an expired key")).matches(refusal.reply);
  return prove(stage, "refused", lifetime, isRefused ? secondsSince(expired.sentAt) : undefined);
}

/** Uses a key that should be free again, and returns the reply if it was taken as new. */
async function useAgain(stage: Planting, planted: PlantedKey, hasSameBody: boolean): Promise<Reply | undefined> {
  const call = hasSameBody ? callOf(stage, planted).anew() : callOf(stage, planted).withNewMarker();
  const age = describeSeconds(secondsSince(planted.sentAt));
  const reply = await call.send(`${hasSameBody ? "the same" : "another"} body under a key planted ${age} ago`);
  const { replayHeader } = stage.learnt.signs;
  const isNew =
    isSuccess(reply) &&
    (replayHeader ? !hasReplayHeader(reply, replayHeader) : relationTo(stage, planted, reply) === "new");
  return stage.check(reply).that(isNew, "a new send") ? reply : undefined;
}

const freed = plantedScenario("expiry.freed", "planted keys past their lifetime are new again", async (stage) => {
  const [file, { check, contract }] = [fileOf(stage), stage];
  const freeAt = lifetimeOf(contract) + (contract.retention?.refusal?.seconds ?? 0);
  const isRefusalProved = await proveRefused(stage, freeAt);
  const past = olderThan(stage, freeAt);
  let age: number | undefined;
  for (const [at, planted] of past.slice(-2).entries()) {
    const reply = await useAgain(stage, planted, at === 0);
    // A key that fails stays in the file, so the rule goes on failing until the target frees it.
    if (!reply) return void Object.assign(file.own, { freed: undefined });
    file.drop((key) => key === planted);
    if (check(await reply.call.send("repeat of the new send")).replays(reply)) age = secondsSince(planted.sentAt);
  }
  file.drop((key) => past.includes(key));
  const isFreeProved = prove(stage, "freed", freeAt, age);
  return !isRefusalProved ? lifetimeOf(contract) + bestGap(stage) : isFreeProved ? undefined : freeAt + bestGap(stage);
});

export const plantedScenarios: Scenario[] = [kept, freed];
