import { newMarker } from "../../base/random.ts";
import { tolerances } from "../../runner/config/tolerances.ts";
import type { Call, Reply } from "../../runner/scenario/call.ts";
import { Absent, TryAgain, Untested } from "../../runner/scenario/endings.ts";
import type { Plan } from "../../runner/scenario/plan.ts";
import { isSuccess, resembles, summary } from "../../runner/scenario/reply.ts";
import type { Scenario } from "../../runner/scenario/scenario.ts";
import type { Stage } from "../../runner/scenario/stage.ts";
import { waitMsOf } from "../../spec/terms.ts";
import { latestAfter } from "./hold-steps.ts";
import { constraintOf } from "./steps.ts";

/** Judges a call that shares a key with the first and is not its repeat. Returns whether it was taken as new. */
export function staysApart(
  { check, relation, remark }: Stage,
  scope: string | undefined,
  first: Reply,
  reply: Reply,
): boolean {
  if (scope !== "separate" && !isSuccess(reply)) {
    if (check(reply).that(relation(first, reply) !== "replay", "nothing of the first call's reply")) {
      remark(`${reply.label} is refused: ${summary(reply)}`);
    }
    return false;
  }
  const isNew = check(reply).isNew(first);
  if (isNew) check(first.call).sentAlongWith(reply.call);
  return isNew;
}

/** A call's marker for another call with the same content, unless each must have resources of its own. */
export const sharedMarker = (plans: Plan[], { marker }: Call): string =>
  plans.some(({ operation }) => operation.before?.length || operation.marker) ? newMarker() : marker;

/** Where a refusal is allowed, the second app sends the very same body, which is what a shared key space replays. */
function onOtherApp(stage: Stage, call: Call): Promise<Call> {
  const twin = stage.newCall({ app: 1, key: call.key, marker: sharedMarker([stage], call) });
  return (stage.contract.scope.app === "separate" ? twin.anew() : twin).prepare();
}

const twoApps: Scenario = {
  rule: "scope.app",
  title: "one key on two apps",
  sends: 2,
  async run(stage) {
    const { newCall, begin, check, contract, saw } = stage;
    const first = await begin(newCall());
    const second = await (await onOtherApp(stage, first.call)).send("the same key on the second app");
    const isNew = staysApart(stage, contract.scope.app, first, second);
    if (isNew) for (const own of [first, second]) check(await own.call.send("each app's own repeat")).replays(own);
    saw({ scope: { app: isNew ? "separate" : "private" } });
  },
};

const twoAppsInFlight: Scenario = {
  rule: "scope.app",
  title: "one key on two apps, while the first app's call is in flight",
  needs: ["two apps", "hold"],
  isExtra: true,
  standsOn: [twoApps],
  sends: 2,
  async run(stage) {
    const { newCall, contract } = stage;
    const isSeparate = contract.scope.app === "separate" && !stage.isHoldShared;
    const call = newCall();
    const other = await onOtherApp(stage, call);
    const held = await stage.hold(call);
    const pending = held.meanwhile(other, "the same key on the second app");
    const early = await pending.within(
      isSeparate ? latestAfter(stage, Math.max(waitMsOf(contract), tolerances.otherAppMs)) : held.dwellMs,
    );
    await held.wait(held.dwellMs);
    const first = await held.release();
    if (isSeparate && !early) {
      throw new TryAgain("it waited for the first app's call", "the second app's call is served at once");
    }
    staysApart(stage, contract.scope.app, first, await pending.reply);
  },
};

const badCredentials: Scenario = {
  rule: "scope.auth",
  title: "a repeat with bad credentials gets no stored reply",
  async run({ newCall, begin, check, relation, given }) {
    if (!given.hasCredentials) {
      throw new Untested("The app has no credentials. Set its `key` or `headers` in `apps`.");
    }
    const first = await begin(newCall());
    const reply = await first.call.with({ hasBadCredentials: true }).send("repeat with bad credentials");
    if (
      isSuccess(reply) &&
      isSuccess(await newCall({ hasBadCredentials: true }).send("first call with bad credentials"))
    ) {
      throw new Untested("The target accepts wrong credentials too. Test it with its authentication on.");
    }
    check(reply).that(!isSuccess(reply) && relation(first, reply) !== "replay", "a refusal");
  },
};

/** A target that keeps all keys in one space replays this, where a refusal or the app's own send would be right. */
const othersResource: Scenario = {
  rule: "scope.app",
  title: "one key on two apps, for what `before` made for the first",
  when: ({ operation }) => Boolean(operation.before?.length),
  needs: ["two apps"],
  isExtra: true,
  standsOn: [twoApps],
  async run({ newCall, begin, check, relation }) {
    const first = await begin(newCall());
    const reply = await first.call.with({ app: 1 }).send("the very same call on the second app");
    const isReplay = isSuccess(reply) && relation(first, reply) === "replay";
    check(reply).that(!isReplay, "nothing of the first call's reply", undefined, { against: first });
  },
};

const refreshedToken: Scenario = {
  rule: "scope.token",
  title: "a retry with a refreshed token is not sent",
  // A new log-in may end the old one, under which other calls are still in flight.
  alone: "keys",
  async run(stage) {
    const { newCall, begin, check, logInAgain, relation } = stage;
    const first = await begin(newCall());
    if (!(await logInAgain(first))) throw new Absent("The app's token never changes: a second log-in gave the same.");
    const retry = await first.call.send("retry with the refreshed token");
    if (retry.status === 401 || retry.status === 403)
      throw new Untested(`The new token was refused: ${summary(retry)}`);
    check(retry).isNotNew(first);
    check(first.call).sentOnce();
    const constraint = relation(first, retry) === "refusal" && (await constraintOf(stage, first.call));
    const seen = `${summary(retry)}, so only the API's own constraint stopped a second send`;
    check(retry).that(!constraint || !resembles(retry, constraint), "a replay of the first call", seen, {
      against: first,
    });
  },
};

export const scopeScenarios: Scenario[] = [twoApps, twoAppsInFlight, othersResource, badCredentials, refreshedToken];
