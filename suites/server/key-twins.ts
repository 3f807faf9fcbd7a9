import type { Reply } from "../../runner/scenario/call.ts";
import { isSuccess } from "../../runner/scenario/reply.ts";
import type { Scenario } from "../../runner/scenario/scenario.ts";
import type { Stage } from "../../runner/scenario/stage.ts";
import { hasHeaderAndBody } from "../../spec/carriers.ts";
import type { Contract } from "../../spec/contract.ts";
import { keyCharacters } from "../../spec/keys.ts";
import { longest, setAt, withMiddle } from "./key.ts";
import { byTurns, each } from "./steps.ts";

/** Sends another body under each twin of the first call's key, and expects each to be new. */
function areApart({ check }: Stage, first: Reply, twins: [about: string, key: string][]): Promise<void> {
  return each(twins, async ([about, key]) => {
    const call = first.call.withNewMarker().with({ key });
    if (check(await call.send(about)).isNew(first)) check(call).sentOnce();
  });
}

const oneCharacter: Scenario = {
  rule: "key.distinct",
  title: "keys that differ in one character are different keys",
  standsOn: [longest],
  sends: 4,
  async run(stage) {
    const { newCall, newKey, begin, contract } = stage;
    const { format, prefix = "", maxLength } = contract.key;
    const call = newCall({ key: newKey(format ? undefined : (maxLength ?? (prefix ? undefined : 80))) });
    // Under a contract that states no limit, a target may refuse a long key.
    const long = await (maxLength === undefined ? call.send() : begin(call));
    const first = isSuccess(long) ? long : await begin(newCall());

    const { key } = first.call;
    const spots = [...new Set([prefix.length, 64, key.length - 1])].filter((at) => at < key.length);
    await areApart(
      stage,
      first,
      spots.map((at) => [`a key that differs in character ${at + 1}`, setAt(key, at, key[at] === "a" ? "b" : "a")]),
    );
  },
};

const punctuationOf = (contract: Contract): string[] =>
  contract.key.characters ? [..."_-."].filter((one) => keyCharacters(contract).allowed.includes(one)) : ["_", "-"];

const punctuation: Scenario = {
  rule: "key.distinct",
  title: "keys that differ in their punctuation are different keys",
  when: ({ contract }) =>
    (contract.key.format ?? contract.key.prefix) === undefined && punctuationOf(contract).length > 1,
  isExtra: true,
  standsOn: [longest],
  sends: 3,
  async run(stage) {
    const { newCall, newKey, begin, contract, learnt } = stage;
    const [mark, ...others] = punctuationOf(contract) as [string, ...string[]];
    const stem = newKey();
    const first = await begin(newCall({ key: withMiddle(stem, mark), via: byTurns(learnt.carriers, 1) }));
    await areApart(
      stage,
      first,
      others.map((other) => [`the same key with "${other}" for "${mark}"`, withMiddle(stem, other)]),
    );
  },
};

const twoCases: Scenario = {
  rule: "key.case",
  title: "keys that differ only in case are different keys",
  standsOn: [longest],
  sends: 2,
  async run(stage) {
    const { newCall, begin, check, contract, newKey } = stage;
    const [key, { prefix = "" }] = [newKey(), contract.key];
    const upper = prefix + key.slice(prefix.length).toUpperCase();
    await areApart(stage, await begin(newCall({ key: upper })), [["the same key in lower case", key]]);
    if (!contract.key.differ || !hasHeaderAndBody(contract)) return;

    const header = newKey();
    const reply = await newCall({ carried: { header, body: header.toUpperCase() } }).send(
      "carriers that differ only in case",
    );
    check(reply).matches(contract.key.differ, { traits: ["two keys"] });
  },
};

export const keyTwinScenarios: Scenario[] = [oneCharacter, punctuation, twoCases];
