import { isCountedByPath } from "../../runner/bodies/content.ts";
import type { Call, CallFields, Reply } from "../../runner/scenario/call.ts";
import { Untested } from "../../runner/scenario/endings.ts";
import type { Plan } from "../../runner/scenario/plan.ts";
import { isSuccess, summary } from "../../runner/scenario/reply.ts";
import type { Scenario } from "../../runner/scenario/scenario.ts";
import { isKnown } from "../../runner/scenario/signs.ts";
import type { Stage } from "../../runner/scenario/stage.ts";
import { CANNOT_TELL } from "../../spec/needs.ts";
import { placeholdersIn, savedBy } from "../../spec/template.ts";
import { sharedMarker, staysApart } from "./scope.ts";
import { each } from "./steps.ts";

const ADD_PATH =
  "Add another to `operations`. Or set `request.otherPath`, and `request.otherPathBody` if that takes another body.";
export const ONE_ENDPOINT = `There is only one endpoint. ${ADD_PATH}`;

/** Sends one key to the operation's own path and to another endpoint. `elsewhere` makes a call to the other. */
async function staysApartFrom(stage: Stage, elsewhere: (fields: Partial<CallFields>) => Call): Promise<void> {
  const { newCall, begin, contract, saw, sends } = stage;
  const control = await elsewhere({}).send("a new key on the other endpoint");
  if (!isSuccess(control)) {
    throw new Untested(`${control.call.fields.path} answers ${summary(control)} even to a new key. ${ADD_PATH}`);
  }
  sends.measureBy(control);
  const first = await begin(newCall());
  const other = elsewhere({ key: first.call.key, marker: first.call.marker }).anew();
  const reply = await other.send("the same key on the other endpoint");
  saw({ scope: { endpoint: staysApart(stage, contract.scope.endpoint, first, reply) ? "separate" : "private" } });
}

const hasQuery = ({ operation, isLocal }: Plan): boolean => isLocal && /\?.*=/.test(operation.path ?? "");

const hasPathId = ({ operation }: Plan): boolean =>
  [...placeholdersIn(operation.path ?? "")].some(
    (name) => savedBy(operation.before).includes(name) || (name === "marker" && isCountedByPath(operation)),
  );

/** The run knows a second endpoint, with no query having to be changed. */
const hasSecond = (plan: Plan): boolean => plan.operation.otherPath !== undefined || plan.hasOthers || hasPathId(plan);

const twoPaths: Scenario = {
  rule: "scope.endpoint",
  title: "one key on two paths",
  when: (plan) => plan.operation.otherPath !== undefined || !(hasQuery(plan) || hasSecond(plan)),
  sends: 3,
  async run(stage) {
    if (!stage.operation.otherPath) throw new Untested(ONE_ENDPOINT);
    await staysApartFrom(stage, (fields) => stage.newCall({ ...fields, isOtherPath: true }));
  },
};

/** The call with the last character of one query value changed. A secret and the marker are left as they are. */
function withOtherQuery({ hasSecret }: Stage, call: Call): Call {
  const { path } = call.fields;
  const pairs = [...path.matchAll(/(?<=[?&])[^=&]+=[^&]+/g)];
  const pair = pairs.find(([text]) => !hasSecret(`?${text}`) && !text.includes(call.marker) && !text.includes("{{"));
  if (!pair) throw new Untested(`The query has no value that may be changed. ${ADD_PATH}`);
  const end = pair.index + pair[0].length;
  return call.with({
    path: path.slice(0, end - 1) + (path[end - 1] === "1" ? "2" : "1") + path.slice(end),
    shape: "other query",
  });
}

const twoQueries = (isExtra: boolean): Scenario => ({
  rule: "scope.endpoint",
  title: "one key with two queries",
  when: (plan) => hasQuery(plan) && isExtra === hasSecond(plan),
  isExtra,
  sends: 3,
  run: (stage) => staysApartFrom(stage, (fields) => withOtherQuery(stage, stage.newCall(fields))),
});

const twoIds: Scenario = {
  rule: "scope.endpoint",
  title: "one key and one body, with another id in the path",
  when: hasPathId,
  sends: 2,
  async run(stage) {
    const { newCall, begin, contract, operation } = stage;
    const first = await begin(newCall());
    const fresh = first.call.withNewMarker();
    const other = isCountedByPath(operation) || operation.unique ? fresh : first.call.with({ path: fresh.fields.path });
    const reply = await other.send("the same key, with another id in the path");
    if (reply.sent.fields.path === first.sent.fields.path) {
      throw new Untested("`before` gives each call the same path. Have it make a new resource, or move it to `setup`.");
    }
    staysApart(stage, contract.scope.endpoint, first, reply);
  },
};

/** Two tables may give out the same id by chance, but hardly in a second try too. */
function isNoReplay(stage: Stage, first: Reply, reply: Reply): void {
  const { check, contract, relation } = stage;
  if (!isSuccess(reply)) return void staysApart(stage, contract.scope.endpoint, first, reply);
  const found = relation(first, reply);
  if (found === "unclear" && reply.status === first.status && reply.text === first.text)
    throw new Untested(CANNOT_TELL);
  check(reply).that(!isKnown(found), "a new send", `a replay: ${summary(reply)}`, { against: first, mayRetry: true });
}

/** Sends one key to this operation and to another, whose sends are counted in its own way. */
async function staysApartFromOperation(stage: Stage, other: Stage): Promise<void> {
  const { newCall, newKey, begin, check, contract, sends, has } = stage;
  const control = await other.newCall({ key: newKey() }).send(`a new key on ${other.name}`);
  if (!isSuccess(control)) throw new Untested(`${other.name} answers ${summary(control)} even to a new key.`);
  const first = await begin(newCall());
  if (has("count")) await sends.soFar(first.call);

  const marker = sharedMarker([stage, other], first.call);
  // Its scope is the other operation's, so no count of this one's keys may include it.
  const call = (await other.newCall({ key: first.call.key, marker }).anew().prepare()).with({ mayBeUsed: true });
  const label = `the same key on ${other.name}`;
  if (!other.has("count")) return isNoReplay(stage, first, await call.send(label));
  const { reply, isSent } = await other.sends.causedBy(call, label);
  if (!isSuccess(reply)) staysApart(stage, contract.scope.endpoint, first, reply);
  else
    check(reply).that(isSent, "a new send", `${summary(reply)}, and it was never sent`, {
      against: first,
      code: "missing-effect",
      traits: ["lost send"],
    });
}

const twoOperations: Scenario = {
  rule: "scope.endpoint",
  title: "one key on two operations",
  when: ({ hasOthers }) => hasOthers,
  sends: 6,
  run: (stage) => each(stage.others(), (other) => staysApartFromOperation(stage, other)),
};

export const endpointScenarios: Scenario[] = [twoPaths, twoQueries(false), twoQueries(true), twoIds, twoOperations];
