import { edited, isWithin } from "../../base/edit.ts";
import { isCountedByPath } from "../../runner/bodies/content.ts";
import type { Call, Reply } from "../../runner/scenario/call.ts";
import { Untested } from "../../runner/scenario/endings.ts";
import { isInFlight, isSuccess, matches, resembles, summary } from "../../runner/scenario/reply.ts";
import type { Scenario } from "../../runner/scenario/scenario.ts";
import type { Stage } from "../../runner/scenario/stage.ts";
import { hasHeaderAndBody } from "../../spec/carriers.ts";
import type { Contract, ReplyPattern } from "../../spec/contract.ts";
import { isTelling, refusalOf } from "./body-steps.ts";
import { each, patternOf, retryUntilDone } from "./steps.ts";

const first: Scenario = {
  rule: "send.first",
  title: "a first call is sent once",
  sends: ({ addressing }) => addressing.forms.length,
  async run({ newCall, check, addressing, given, remark }) {
    await each(addressing.forms, async (form) => {
      const call = newCall({ form });
      const reply = await call.send();
      if (!check(reply).that(isSuccess(reply), "2xx")) return;
      remark(`a first call gets ${reply.status}.`);
      check(call).sentToEachAtMost(given.maxDeliveries);
    });
  },
};

export const distinct: Scenario = {
  rule: "send.distinct",
  title: "one body under two keys is two sends",
  when: ({ contract }) => contract.otherKey === undefined,
  sends: 2,
  async run({ newCall, newKey, begin, check }) {
    const call = newCall();
    const first = await begin(call);
    const second = call.anew({ key: newKey() });
    check(await second.send("same body, new key")).isNew(first);
    check(call).sentAlongWith(second);
  },
};

const distinctBodies: Scenario = {
  rule: "send.distinct",
  title: "two bodies under two keys are two sends",
  when: ({ contract }) => contract.otherKey === "may-merge",
  sends: 2,
  async run({ newCall, newKey, begin, check }) {
    const first = await begin(newCall());
    const second = await first.call.withNewMarker().with({ key: newKey() }).send("another body, new key");
    if (check(second).isNew(first)) check(second.call).sentOnce();
  },
};

const keyless: Scenario = {
  rule: "send.keyless",
  title: "two equal calls with no key are two sends",
  sends: 2,
  async run({ newCall, check, remark, saw }) {
    const call = newCall({ via: [] });
    const first = await call.send("call with no key");
    if (first.status >= 400 && first.status < 500) {
      remark(`a call with no key is refused: ${summary(first)}`);
      return saw({ key: { missing: patternOf(first) } });
    }
    const second = call.anew({ key: "" });
    if (check(first).isNew()) check(await second.send("the same call again")).isNew(first);
    check(call).sentAlongWith(second);
  },
};

/** Where the contract gives the refusal of another body no words, a real one shows what it looks like. */
async function refusesAsOtherBody({ newCall, begin, contract, has }: Stage, reply: Reply): Promise<boolean> {
  if (!has("body") || isTelling(contract) || !matches(reply, refusalOf(contract))) return false;
  return resembles(reply, await (await begin(newCall())).call.withOtherBody().send("another body"));
}

const MAY_BE_USED =
  "An empty key is refused just as a used key with another body is, so an earlier run may have left it in the store. " +
  "Run on an empty store, or give the two refusals different messages.";

const emptyKey: Scenario = {
  rule: "send.keyless",
  title: "two calls with an empty key are not merged",
  sends: 4,
  async run(stage) {
    const { newCall, check, contract, learnt, remark } = stage;
    for (const carrier of learnt.carriers) {
      const [one, two] = [1, 2].map(() => newCall({ carried: { [carrier]: "" } })) as [Call, Call];
      const first = await one.send(`empty key in the ${carrier}`);
      // An empty key that an earlier run left in the store shows as a used key.
      const isUsed = isTelling(contract) && matches(first, refusalOf(contract));
      remark(`an empty key in the ${carrier} gets ${first.status}.`);
      if (await refusesAsOtherBody(stage, first)) throw new Untested(MAY_BE_USED);
      if (!isSuccess(first) && !isUsed) continue;
      if (check(first).isNew()) check(await two.send("another body, with an empty key too")).isNew(first);
      check(one).sentAlongWith(two);
    }
  },
};

const required: Scenario = {
  rule: "send.required",
  title: "a call with no key is refused",
  sends: 0,
  async run({ newCall, check, contract }) {
    const call = newCall({ via: [] });
    check(await call.send("call with no key")).matches(contract.key.missing as ReplyPattern);
    check(call).sentNothing();
  },
};

/** Calls that the target is likely to refuse as invalid, the likeliest to get past its parser first. */
function invalidCalls({ newCall, operation: request, isLocal }: Stage): Call[] {
  if (request.invalid) return [newCall({ invalid: true })];
  const isOutermost = (pointer: string): boolean =>
    !request.vary?.some((other) => other !== pointer && isWithin(pointer, other));
  const blanked = (call: Call): Call =>
    call.with({
      body: request.vary?.filter(isOutermost).reduce((body, pointer) => edited(body, pointer, null), call.body) ?? {},
    });
  // A form is still valid without its last character.
  const isCutToo = isLocal && (request.encoding === "json" || request.encoding === "xml");
  return [blanked(newCall()), ...(isCutToo ? [newCall({ spelling: (text) => text.slice(0, -1) })] : [])];
}

/** Returns false if the call is not refused, and there is nothing to judge. */
async function checkAfterRefusal(stage: Stage, refused: Call, label: string): Promise<boolean> {
  const { newCall, check, contract, operation, remark } = stage;
  const { status = 0 } = (await refused.send(label).catch(() => undefined)) ?? {};
  if (status < 400 || status >= 500) return false;

  // Where the path names a resource, the key may be known only under that one.
  const valid = newCall({ key: refused.key, ...(isCountedByPath(operation) && { marker: refused.marker }) });
  const reply = await retryUntilDone(stage, valid);
  if (contract.errors.refused !== "free") {
    remark(`after a refused call, its key ${isSuccess(reply) ? "is free" : `gets ${reply.status}`}.`);
    check(reply).that(
      !contract.inFlight || !isInFlight(reply, contract),
      "any reply but that the refused call is still in progress",
    );
  } else if (check(reply).isNew()) check(valid).sentOnce();
  return true;
}

const refusesTwoKeys = (contract: Contract): boolean => hasHeaderAndBody(contract) && contract.key.differ !== undefined;

const afterRefusal: Scenario = {
  rule: "send.refused",
  title: "a key is usable after a refused call",
  sends: ({ contract }) => (refusesTwoKeys(contract) ? 2 : 1),
  async run(stage) {
    const { newCall, newKey, contract } = stage;
    const call = newCall();
    const twoKeys = call.with({ carried: { header: call.key, body: newKey() } });
    const isJudged = refusesTwoKeys(contract) && (await checkAfterRefusal(stage, twoKeys, "call with two keys"));
    for (const invalid of invalidCalls(stage)) {
      if (await checkAfterRefusal(stage, invalid, "invalid call")) return;
    }
    if (isJudged) return;
    throw new Untested(
      "The target refused no invalid call with 4xx. Set `override.request.invalid` to a change that it refuses.",
    );
  },
};

export const sendScenarios: Scenario[] = [first, distinct, distinctBodies, keyless, emptyKey, required, afterRefusal];
