import { changedAt, padded } from "../../runner/bodies/padding.ts";
import { tolerances } from "../../runner/config/tolerances.ts";
import type { Reply } from "../../runner/scenario/call.ts";
import { TryAgain, Untested } from "../../runner/scenario/endings.ts";
import type { Plan } from "../../runner/scenario/plan.ts";
import { isSuccess, summary } from "../../runner/scenario/reply.ts";
import type { Scenario } from "../../runner/scenario/scenario.ts";
import type { Stage } from "../../runner/scenario/stage.ts";
import { otherBody } from "./body.ts";
import { refusalOf } from "./body-steps.ts";

const SIZE = `${tolerances.largeTextBytes / 1024} KB`;
const MAX_FIELDS = 3;

const mayBeLarge = ({ isLocal, operation }: Plan): boolean => isLocal && operation.body !== undefined;
const largeSends = ({ has }: Plan): number => (has("count") ? 2 : 1);

const notTaken = (how: string): Untested => new Untested(`The target did not accept a call of ${SIZE}: ${how}`);

async function sendLarge({ newCall }: Stage, pointer: string, which: string): Promise<Reply> {
  const call = newCall({ shape: `large ${pointer}` });
  const large = call.with({ body: padded(call.body, pointer) });
  // A server that refuses a body unread may leave the connection unfit for the next call.
  return large
    .send(`${which} with ${SIZE} at ${pointer}`, { isFresh: true, takesErrors: true })
    .catch((error) => Promise.reject(error instanceof TryAgain ? notTaken(error.message) : error));
}

/** A first call with a large text, in the first field that takes one. Any refusal is the target's right. */
async function beginLarge(stage: Stage): Promise<{ first: Reply; pointer: string }> {
  const { newCall, paddableIn, has, sends } = stage;
  let refusal: Reply | undefined;
  for (const pointer of paddableIn(newCall()).slice(0, MAX_FIELDS)) {
    let first = await sendLarge(stage, pointer, "a call");
    // One large send may make more deliveries than a small one, so a call that is never repeated is its measure.
    if (isSuccess(first) && has("count")) {
      sends.measureBy(first);
      first = await sendLarge(stage, pointer, "another call");
    }
    if (isSuccess(first)) return { first, pointer };
    refusal = first;
    if (refusal.status === 413) break;
  }
  throw refusal ? notTaken(summary(refusal)) : new Untested(`The body has no free text that may be ${SIZE} long.`);
}

const sentOnce: Scenario = {
  rule: "replay.once",
  title: `a repeat of a ${SIZE} call sends nothing`,
  needs: ["count"],
  isExtra: true,
  when: (plan) => mayBeLarge(plan) && plan.has("count"),
  sends: largeSends,
  async run(stage) {
    const { first } = await beginLarge(stage);
    await first.call.send();
    // A count that looks for the marker as a field's whole value misses it once that field is padded.
    if ((await stage.sends.soFar(first.call)) === 0) throw new Untested("The large call's send was not seen.");
  },
};

const replayed: Scenario = {
  rule: "replay.response",
  title: `a repeat of a ${SIZE} call gets the first result`,
  isExtra: true,
  when: mayBeLarge,
  standsOn: [sentOnce],
  sends: largeSends,
  async run(stage) {
    const { first } = await beginLarge(stage);
    stage.check(await first.call.send()).hasResultOf(first);
  },
};

const comparedWhole: Scenario = {
  rule: "body.different",
  title: `a change deep inside a ${SIZE} call counts as another body`,
  isExtra: true,
  when: (plan) => mayBeLarge(plan) && plan.contract.otherBody !== "replay",
  standsOn: [otherBody, sentOnce, replayed],
  sends: largeSends,
  async run(stage) {
    const { first, pointer } = await beginLarge(stage);
    for (const [which, share] of Object.entries({ last: 1, middle: 0.5 })) {
      const other = first.call.with({ body: changedAt(first.call.body, pointer, share) });
      const reply = await other.send(`the ${which} character of a ${SIZE} text changed at ${pointer}`);
      if (!stage.check(reply).matches(refusalOf(stage.contract), { against: first })) return;
    }
  },
};

export const largeScenarios: Scenario[] = [sentOnce, replayed, comparedWhole];
