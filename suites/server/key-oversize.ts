import { tolerances } from "../../runner/config/tolerances.ts";
import type { Call, Reply } from "../../runner/scenario/call.ts";
import { BrokenConnection, TryAgain } from "../../runner/scenario/endings.ts";
import type { Plan } from "../../runner/scenario/plan.ts";
import { isOutage, isSuccess, summary } from "../../runner/scenario/reply.ts";
import type { Scenario } from "../../runner/scenario/scenario.ts";
import type { Stage } from "../../runner/scenario/stage.ts";
import { carriersOf } from "../../spec/carriers.ts";
import { keyScenarios, longest } from "./key.ts";
import { each } from "./steps.ts";

/** Off loopback a run has few requests to spare. */
const carriersTried = ({ isLocal, thorough, contract }: Plan): number =>
  isLocal || thorough ? carriersOf(contract).length : 1;

/** A proxy may cut the connection of a header that is over its limit. That is no sign of load, and returns nothing. */
const offer = (call: Call, label: string): Promise<Reply | undefined> =>
  call
    .send(label, { isFresh: true, takesErrors: true, isTimed: true })
    .catch((error) => (error instanceof BrokenConnection ? undefined : Promise.reject(error)));

async function isHonoured({ check }: Stage, first: Reply): Promise<void> {
  const repeat = await first.call.send();
  if (check(repeat).that(repeat.status !== 500, "no 500")) check(repeat).isNotNew(first);
  check(first.call).sentOnce();
}

async function isRefusedOrHonoured(stage: Stage, call: Call, about: string): Promise<void> {
  const { check, remark, has } = stage;
  const reply = (await offer(call, about)) ?? (await offer(call, `${about}, again`));
  if (!reply) return remark(`the target closes the connection of ${about}, which is taken for a refusal.`);
  if (isSuccess(reply)) return isHonoured(stage, reply);
  if (reply.status < 500) return check(call).sentNothing();

  // The error may have come after the send, when the key was to be saved. Then a client's retry sends again.
  if (has("count")) await offer(call, "retry");
  if (isOutage(reply)) throw new TryAgain(`The target neither refused nor took ${about}: ${summary(reply)}`);
  check(reply).that(false, "a 4xx, or a send that is not made again");
}

export const oversizeKey: Scenario = {
  rule: "key.oversize",
  title: "a random key of 4 KB is refused or honoured",
  standsOn: [longest, ...keyScenarios.filter(({ rule }) => rule === "key.length")],
  sends: (plan) => (plan.contract.key.maxLength === undefined ? carriersTried(plan) : 0),
  run: (stage) =>
    each(stage.learnt.carriers.slice(0, carriersTried(stage)), (carrier) => {
      const call = stage.newCall({ via: [carrier], key: stage.newKey(tolerances.oversizeKeyBytes) });
      return isRefusedOrHonoured(stage, call, `a key of 4 KB in the ${carrier}`);
    }),
};
