import type { Reply } from "../../runner/scenario/call.ts";
import { Untested } from "../../runner/scenario/endings.ts";
import type { SendFault } from "../../runner/scenario/fail-send.ts";
import { isSuccess, resembles, summary } from "../../runner/scenario/reply.ts";
import type { Scenario } from "../../runner/scenario/scenario.ts";
import { hasReplayHeader } from "../../runner/scenario/signs.ts";
import type { Stage } from "../../runner/scenario/stage.ts";
import type { Contract } from "../../spec/contract.ts";
import { lostReply } from "./recovery.ts";
import { constraintOf, retryUntilDone } from "./steps.ts";

const isStoredIn = ({ relation }: Stage, retry: Reply, failure: Reply | undefined): boolean =>
  failure !== undefined && (retry.status === failure.status || relation(failure, retry) === "replay");

const TAKES_ERRORS = { takesErrors: true };

const notStuck: Scenario = {
  rule: "send.refused",
  title: "a key is not stuck after a send that failed",
  needs: ["hold"],
  isExtra: true,
  isNeededIfRun: true,
  isSlow: true,
  async run(stage) {
    const { newCall, failSend, check, saysNotYet, remark } = stage;
    const call = newCall();
    const failure = await failSend(call);
    // The failed call may have left a resource behind, and a conflict about that does not mean "in progress".
    const taken = await constraintOf(stage, call);
    const constraint = taken && isSuccess(taken) ? await constraintOf(stage, call) : taken;
    const isAnswered = (reply: Reply): boolean =>
      isStoredIn(stage, reply, failure) || (!!constraint && resembles(reply, constraint));
    const retry = await retryUntilDone(stage, call, isAnswered, TAKES_ERRORS);
    const isFine = check(retry).that(
      isAnswered(retry) || !saysNotYet(retry),
      "any reply but that the failed call is still in progress",
    );
    if (isFine && failure) remark(`after a send that failed with ${failure.status}, a retry gets ${retry.status}.`);
  },
};

/** A retry is carried out anew. In a `unique` API it may then meet what the failed call left behind. */
async function checkFresh(stage: Stage, retry: Reply): Promise<void> {
  const { check, contract, saysNotYet } = stage;
  const mayMeetIt = retry.status < 500 && !hasReplayHeader(retry, contract.replay.marker);
  const constraint = mayMeetIt ? await constraintOf(stage, retry.call) : undefined;
  if (constraint) check(retry).that(!saysNotYet(retry) || resembles(retry, constraint), "a new attempt");
  else if (check(retry).isNew()) check(retry.call).sentOnce();
}

const errorIsStored: Scenario = {
  rule: "send.failed",
  title: "a retry after a send that failed",
  when: ({ contract }) => contract.errors.failed === "stored",
  isSlow: true,
  standsOn: [notStuck],
  async run(stage) {
    const { newCall, failSend, check } = stage;
    const call = newCall();
    const failure = await failSend(call);
    if (!failure) throw new Untested("The target answers a failed send with no reply, so it has no error to store.");
    const retry = await retryUntilDone(stage, call, (reply) => isStoredIn(stage, reply, failure), TAKES_ERRORS);
    if (check(retry).that(isStoredIn(stage, retry, failure), `the stored error: ${summary(failure)}`))
      check(call).sentNothing();
  },
};

const STORED_AFTER_LOST_REPLY =
  "The 5xx after a downstream error is stored, so that the retry cannot send twice. Remedy: Forward a key to the downstream that is the same on every try, and let the retry resume the call.";

/** Returns whether the target answered `fault` with a 5xx, whose retry was then checked. */
async function checkServerErrorIsNotStored(stage: Stage, fault: SendFault): Promise<boolean> {
  const { newCall, failSend, check, sends, saysNotYet, contract } = stage;
  const call = newCall();
  const failure = await failSend(call, fault);
  // A contract with `errors.unknown` speaks of the 5xx, and so allows a refusal that was passed on to be stored.
  const isCovered = failure && (failure.status >= 500 || (failure.isDownstreamRefusal && !contract.errors.unknown));
  if (!isCovered) return false;
  const requestCount = sends.countRequests(call);
  const retry = await retryUntilDone(stage, call, (reply) => isStoredIn(stage, reply, failure), TAKES_ERRORS);
  if (fault === "refusal") return checkFresh(stage, retry).then(() => true);

  if (retry.status < 500 && saysNotYet(retry))
    throw new Untested(`After a lost reply, a retry still gets ${summary(retry)}`);
  const isFresh = retry.status < 500 || sends.countRequests(call) > requestCount;
  const seen = `${summary(retry)}, and no request to the downstream`;
  check(retry).that(isFresh, "a new attempt", seen, {
    against: failure,
    code: "server-error-stored",
    cause: STORED_AFTER_LOST_REPLY,
  });
  return true;
}

const listFreeingFaults = ({ errors }: Contract): SendFault[] => [
  ...(errors.failed === "free" ? (["refusal"] as const) : []),
  ...(errors.unknown === "free" ? (["lost-reply"] as const) : []),
];

const errorIsNotStored: Scenario = {
  rule: "send.failed",
  title: "a retry after a send that failed",
  when: ({ contract }) => listFreeingFaults(contract).length > 0,
  isSlow: true,
  standsOn: [notStuck, lostReply],
  sends: ({ contract }) => listFreeingFaults(contract).length,
  async run(stage) {
    const faults = listFreeingFaults(stage.contract);
    const wereChecked = await Promise.all(faults.map((fault) => checkServerErrorIsNotStored(stage, fault)));
    if (!wereChecked.includes(true)) throw new Untested("The target answers no failed send with a 5xx.");
  },
};

export const failedSendScenarios: Scenario[] = [notStuck, errorIsStored, errorIsNotStored];
