import type fc from "fast-check";
import type { Change } from "../../runner/bodies/changes.ts";
import type { Spelling } from "../../runner/bodies/spellings.ts";
import type { Reply } from "../../runner/scenario/call.ts";
import { Untested } from "../../runner/scenario/endings.ts";
import { isSuccess, matches, resembles } from "../../runner/scenario/reply.ts";
import type { Stage } from "../../runner/scenario/stage.ts";
import type { Contract, ReplyPattern } from "../../spec/contract.ts";

export const refusalOf = ({ otherBody }: Contract): ReplyPattern =>
  typeof otherBody === "object" ? otherBody : { status: "4xx" };

/** The refusal of another body has words of its own, and not only a status that an invalid body gets too. */
export const isTelling = (contract: Contract): boolean =>
  (refusalOf(contract).text ?? refusalOf(contract).body) !== undefined;

/** A first call with as much in its body as the target takes. */
export async function beginDetailed({ newCall, begin, operation }: Stage): Promise<Reply> {
  const detailed = operation.detailed && (await newCall({ detailed: true }).send());
  return detailed && isSuccess(detailed) ? detailed : begin(newCall());
}

/** A refusal says nothing about the key if the same body is refused under a new key too. */
async function isEvidence({ newKey }: Stage, reply: Reply, isAboutKey: boolean): Promise<boolean> {
  if (isSuccess(reply) || isAboutKey) return true;
  return isSuccess(await reply.call.withNewMarker().with({ key: newKey() }).send("the same, under a new key"));
}

/** Whether a call's reply or its send has this text. */
async function shows({ has, sends }: Stage, reply: Reply, text: string): Promise<boolean> {
  if (has("sink")) await sends.seen(reply);
  return reply.text.includes(text) || sends.contentOf(reply.call).includes(text);
}

/** The call that a change is to differ from. One that needs a value of its own there gets a key of its own. */
async function baseOf(stage: Stage, first: Reply, { about, before, sameIf }: Change): Promise<Reply | undefined> {
  const base = before ? await first.call.with({ body: before, key: stage.newKey() }).withNewMarker().send() : first;
  if (!isSuccess(base)) return undefined;
  if (!sameIf || !(await shows(stage, base, sameIf))) return base;
  return void stage.remark(`${about} counts as the same body for this target, which rounds that number when it sends.`);
}

/** Sends each change under a used key, and expects it to be known for another body. */
export async function refusesEach(stage: Stage, first: Reply, changes: fc.Arbitrary<Change>[]): Promise<void> {
  const { forEach, check, contract } = stage;
  const [original, refusal] = [first.call, refusalOf(contract)];
  const usual = isTelling(contract) ? undefined : await original.withOtherBody().send("another marker");
  let judged = 0;

  await forEach(changes, async (change, check) => {
    const base = await baseOf(stage, first, change);
    if (!base) return;
    const changed = original.with({ body: change.after, key: base.call.key }).withNewMarker(base.call.marker);
    const reply = await changed.send(change.about);
    if (!(await isEvidence(stage, reply, usual ? resembles(reply, usual) : matches(reply, refusal)))) return;
    judged++;
    // A base may have text around its marker, which an exact count would miss. So only a second send of it is judged.
    check(reply).matches(refusal, { against: base });
  });
  if (judged === 0)
    throw new Untested(
      "The target refused every change as invalid. List fields that take other values in `request.vary`.",
    );
  check(await original.send("the original again")).replays(first);
  check(original).sentOnce();
}

export async function replaysEach(
  { forEach, check }: Stage,
  first: Reply,
  changes: fc.Arbitrary<Change>[],
): Promise<void> {
  await forEach(
    changes,
    async ({ about, after }, check) => void check(await first.call.with({ body: after }).send(about)).replays(first),
  );
  check(first.call).sentOnce();
}

/** Repeats a call in each spelling, and returns the replies that are not about the spelling being invalid. */
export async function respelt(stage: Stage, first: Reply, spellings: [string, Spelling][]): Promise<Reply[]> {
  const { contract } = stage;
  const tryOne = async ([about, spelling]: [string, Spelling]): Promise<Reply[]> => {
    const reply = await first.call.with({ spelling }).send(about);
    return (await isEvidence(stage, reply, isTelling(contract) && matches(reply, refusalOf(contract)))) ? [reply] : [];
  };
  const replies = (await Promise.all(spellings.map(tryOne))).flat();
  if (replies.length === 0)
    throw new Untested("The target refuses each other way to write this body as invalid, even under a new key.");
  return replies;
}
