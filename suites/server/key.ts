import fc from "fast-check";
import type { Json } from "../../base/json.ts";
import { randomWord } from "../../base/random.ts";
import type { CallFields, Reply } from "../../runner/scenario/call.ts";
import { startingAt } from "../../runner/scenario/generate.ts";
import { isSuccess, matches } from "../../runner/scenario/reply.ts";
import type { Scenario } from "../../runner/scenario/scenario.ts";
import type { Stage } from "../../runner/scenario/stage.ts";
import { carriersOf } from "../../spec/carriers.ts";
import type { ReplyPattern } from "../../spec/contract.ts";
import { keyCharacters } from "../../spec/keys.ts";
import { refusalOf } from "./body-steps.ts";
import { byTurns, each, perCarrier } from "./steps.ts";

/** Random characters that every generated key keeps, so that no two runs share one. */
const UNIQUE = 12;
/** Let in by the commonest mistakes: A-z, a stray range from the dot, a borrowed pattern. They go by both carriers. */
const LIKELY = "^/: ";

export const setAt = (key: string, at: number, text: string): string =>
  key.slice(0, at) + text + key.slice(at + text.length);
export const withMiddle = (key: string, text: string): string => setAt(key, Math.floor(key.length / 2), text);

type Case = [about: string, carried: CallFields["carried"]];

/** A router or a proxy may turn a path away for its length or for one of these characters, before the API sees it. */
function isUnrouted({ status, call }: Reply): boolean {
  const { path } = call.carried;
  return path !== undefined && ([404, 414].includes(status) || (status === 400 && /[/\\;%]/.test(String(path))));
}

async function refusesKeys({ newCall, check }: Stage, refusal: ReplyPattern | undefined, cases: Case[]): Promise<void> {
  await each(cases, async ([about, carried]) => {
    const call = newCall({ carried });
    const reply = await call.send(about);
    if (!isUnrouted(reply)) check(reply).matches(refusal as ReplyPattern);
    check(call).sentNothing();
  });
}

export const longest: Scenario = {
  rule: "key.valid",
  title: "the longest key, with every class of character, is honoured",
  sends: perCarrier(1),
  async run({ newCall, forEach, contract, newKey }) {
    const { minLength = 0, maxLength = 64, prefix = "" } = contract.key;
    const shortest = Math.min(Math.max(24, minLength), maxLength);
    // Punctuation is last, and so is kept where a short key has no room for all.
    const special = keyCharacters(contract)
      .allowed.filter((one) => /[^a-z0-9]/.test(one))
      .sort((a, b) => Number(/[^A-Z]/.test(a)) - Number(/[^A-Z]/.test(b)));
    const shapes = fc.tuple(fc.subarray(special), fc.integer({ min: shortest, max: maxLength }));
    await each(carriersOf(contract), (carrier) =>
      forEach([startingAt<[string[], number]>([special, maxLength], shapes)], async ([characters, length], check) => {
        const inner = characters.slice(Math.min(-1, prefix.length + UNIQUE - length)).join("");
        const call = newCall({ via: [carrier], key: setAt(newKey(length), prefix.length + UNIQUE / 2, inner) });
        const first = await call.send(`${length} characters${inner && `, with ${inner}`}, in the ${carrier}`);
        if (check(first).isNew() && check(await call.send()).replays(first)) check(call).sentOnce();
      }),
    );
  },
};

/** A very short key may have been used by an earlier run, and a target that says so has accepted it. */
function saysUsed({ contract, saysNotYet }: Stage, reply: Reply): boolean {
  const { invalid } = contract.key;
  return (saysNotYet(reply) || matches(reply, refusalOf(contract))) && !(invalid && matches(reply, invalid));
}

const shortest: Scenario = {
  rule: "key.valid",
  title: "short keys are accepted",
  when: ({ contract }) => contract.key.minLength !== undefined,
  sends: perCarrier(2),
  async run(stage) {
    const { newCall, newKey, check, contract, isLocal } = stage;
    const { minLength = 1, prefix = "" } = contract.key;
    // Off loopback, a very short key could be one that a real caller is about to use.
    const lengths = new Set([isLocal ? 1 : UNIQUE, UNIQUE].map((one) => Math.max(prefix.length + one, minLength)));
    const cases = carriersOf(contract).flatMap((carrier) => [...lengths].map((length) => ({ carrier, length })));
    await each(cases, async ({ carrier, length }) => {
      const mayBeUsed = length < prefix.length + UNIQUE;
      const call = newCall({ via: [carrier], key: newKey(length), mayBeUsed });
      const label = `${length} ${length === 1 ? "character" : "characters"} in the ${carrier}`;
      const reply = await call.send(label, { isTimed: mayBeUsed });
      if (mayBeUsed) check(reply).that(isSuccess(reply) || saysUsed(stage, reply), "2xx");
      else if (check(reply).isNew()) check(await call.send()).replays(reply);
    });
  },
};

const oddEnds: Scenario = {
  rule: "key.valid",
  title: "a key may start and end with any of its characters",
  when: ({ contract }) => contract.key.characters !== undefined && contract.key.prefix === undefined,
  standsOn: [longest],
  sends: 4,
  async run({ newCall, check, contract, newKey }) {
    const carriers = carriersOf(contract);
    const ends = keyCharacters(contract).allowed.filter((one) => "_.-".includes(one));
    const keys = [...ends.map((end) => end + newKey().slice(2) + end), randomWord(newKey().length, "123456789")];
    await each(keys, async (key, at) => {
      const call = newCall({ key, via: byTurns(carriers, at + 1) });
      check(await call.send(`the key ${key}`)).isNew();
    });
  },
};

const tooLong: Scenario = {
  rule: "key.length",
  title: "a key that is one character too long is refused",
  sends: 0,
  run(stage) {
    const { contract, newKey, thorough } = stage;
    const length = (contract.key.maxLength ?? 0) + 1;
    const lengths = thorough ? [length, length + 200] : [length];
    const cases = carriersOf(contract).flatMap((carrier) =>
      lengths.map((one): Case => [`${one} characters in the ${carrier}`, { [carrier]: newKey(one) }]),
    );
    return refusesKeys(stage, contract.key.invalid, cases);
  },
};

/** Each printable character that is refused, in one carrier. The likeliest mistakes are tried in all of them. */
function printableCases({ contract, newKey, thorough, given }: Stage): Case[] {
  const carriers = carriersOf(contract);
  return keyCharacters(contract).refused.flatMap((character, at) =>
    (thorough || LIKELY.includes(character) ? carriers : byTurns(carriers, at + given.seed)).map(
      (carrier): Case => [
        `${JSON.stringify(character)} in the ${carrier}'s key`,
        { [carrier]: withMiddle(newKey(), character) },
      ],
    ),
  );
}

/** HTTP strips white space from the ends of a header, so only a body can show that the target does not. */
function whiteSpaceCases({ contract: { key }, newKey }: Stage): Case[] {
  const spaces = key.field ? [" ", "\t", "\n", "\r"].filter((one) => !new RegExp(`[${key.characters}]`).test(one)) : [];
  return spaces.flatMap((space): Case[] => [
    [`${JSON.stringify(space)} first in the body's key`, { body: space + newKey().slice(1) }],
    [`${JSON.stringify(space)} last in the body's key`, { body: newKey().slice(1) + space }],
  ]);
}

const otherCharacters: Scenario = {
  rule: "key.charset",
  title: "a key with any other character is refused",
  async run(stage) {
    const { newCall, newKey, contract, remark } = stage;
    await refusesKeys(stage, contract.key.invalid, [...printableCases(stage), ...whiteSpaceCases(stage)]);
    if (!contract.key.field) return;
    const accented = newCall({ carried: { body: withMiddle(newKey(), "é") } });
    const reply = await accented.send("a letter outside ASCII").catch(() => undefined);
    remark(`a key with a letter outside ASCII gets ${reply?.status ?? "no reply"}.`);
  },
};

const notStrings: Scenario = {
  rule: "key.type",
  title: "a body key that is not a string is refused",
  sends: 0,
  run(stage) {
    const values: Json[] = [Date.now(), 0, true, false, [stage.newKey()], [], { key: stage.newKey() }, {}];
    return refusesKeys(
      stage,
      stage.contract.key.notString,
      values.map((body) => [`the key ${JSON.stringify(body)}`, { body }]),
    );
  },
};

export const keyScenarios: Scenario[] = [longest, shortest, oddEnds, tooLong, otherCharacters, notStrings];
