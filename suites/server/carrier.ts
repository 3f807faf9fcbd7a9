import { isSuccess, matches, summary } from "../../runner/scenario/reply.ts";
import type { Scenario } from "../../runner/scenario/scenario.ts";
import { CARRIER_NAMES, type CarrierName } from "../../spec/carriers.ts";
import type { ReplyPattern } from "../../spec/contract.ts";
import { each, wasForgotten } from "./steps.ts";

const MOVES: [CarrierName, CarrierName][] = [
  ["header", "body"],
  ["body", "header"],
];

const honoured = (carrier: CarrierName): Scenario => ({
  rule: `carrier.${carrier}`,
  title: `a repeat with its key in the ${carrier} is recognised as a repeat`,
  async run(stage) {
    const { newCall, check } = stage;
    const call = newCall({ via: [carrier] });
    const first = await call.send();
    if (!check(first).that(isSuccess(first), "2xx")) return;
    const repeat = await call.send();
    if (!check(repeat).isRecognised(first)) return;
    const isKept = !(await wasForgotten(stage, first, repeat));
    check(repeat).that(isKept, "a replay of the first call", `a new send: ${summary(repeat)}`, { against: first });
    check(call).sentOnce();
  },
});

const both: Scenario = {
  rule: "carrier.both",
  title: "a call with one key in both carriers is sent, and replayed",
  async run({ newCall, check }) {
    const call = newCall({ via: ["header", "body"] });
    const first = await call.send();
    if (!check(first).isNew()) return;
    check(await call.send()).replays(first);
    check(call).sentOnce();
  },
};

const differ: Scenario = {
  rule: "carrier.differ",
  title: "a call with two keys is refused, whether they are new or used",
  async run({ newCall, begin, check, contract: { key, otherBody }, newKey }) {
    const refusal = key.differ as ReplyPattern;
    const stem = newKey().slice(0, -1);
    const call = newCall({ carried: { header: `${stem}0`, body: `${stem}1` } });
    check(await call.send("two keys that differ in their last character")).matches(refusal);
    check(call).sentNothing();

    const used = newCall({ via: ["header"] });
    await begin(used);
    const reply = await used.with({ carried: { header: used.key, body: newKey() } }).send("a used key, and another");
    // A server that takes the body's key for part of the body has two errors to choose from.
    if (typeof otherBody !== "object" || !matches(reply, otherBody)) check(reply).matches(refusal);
    check(used).sentOnce();
  },
};

const moved: Scenario = {
  rule: "carrier.switch",
  title: "a retry that moves the key is not sent",
  sends: 2,
  run: ({ newCall, begin, check }) =>
    each(MOVES, async ([from, to]) => {
      const call = newCall({ via: [from] });
      const first = await begin(call);
      check(await call.with({ via: [to] }).send(`retry with the key in the ${to}`)).isNotNew(first);
      check(call).sentOnce();
    }),
};

const movedReplays: Scenario = {
  rule: "carrier.switch-replays",
  title: "a retry that moves the key is replayed",
  standsOn: [moved],
  sends: 2,
  run: ({ newCall, begin, check }) =>
    each(MOVES, async ([from, to]) => {
      const call = newCall({ via: [from] });
      const first = await begin(call);
      check(await call.with({ via: [to] }).send(`retry with the key in the ${to}`)).replays(first);
    }),
};

export const carrierScenarios: Scenario[] = [...CARRIER_NAMES.map(honoured), both, differ, moved, movedReplays];
