import { isDeepStrictEqual } from "node:util";
import { type JsonObject, places } from "../../base/json.ts";
import { tolerances } from "../../runner/config/tolerances.ts";
import type { Call, Reply } from "../../runner/scenario/call.ts";
import { Untested } from "../../runner/scenario/endings.ts";
import { isSuccess, summary } from "../../runner/scenario/reply.ts";
import type { Scenario } from "../../runner/scenario/scenario.ts";
import { hasReplayHeader, isKnown, isTime } from "../../runner/scenario/signs.ts";
import type { Stage } from "../../runner/scenario/stage.ts";
import { each, perCarrier } from "./steps.ts";

const DELETES_AGAIN =
  "a second DELETE succeeds even under a new key, so its reply cannot show that keys are ignored. Only a count of its side effects can.";

const once: Scenario = {
  rule: "replay.once",
  title: "five repeats send nothing",
  sends: perCarrier(1),
  run: ({ newCall, begin, check, learnt, operation, note }) =>
    each(learnt.carriers, async (carrier) => {
      const call = newCall({ via: [carrier] });
      await begin(call);
      if (operation.method === "DELETE" && operation.before && !learnt.signs.isTwinRefused) note(DELETES_AGAIN);
      for (let turn = 1; turn <= 5; turn++) await call.send(`repeat ${turn}`, { isFresh: turn % 2 === 0 });
      check(call).sentOnce();
    }),
};

const LONE_REPEATS = 6;

/** How many writes with no marker reach each route of the sink during a step, or soon after it. */
async function unmatchedDuring(
  { sends, learnt, pause }: Stage,
  step: () => Promise<unknown>,
): Promise<(route: string) => number> {
  const before = sends.unmatched();
  await step();
  await pause(tolerances.dwellMs + 2 * learnt.lagMs);
  const after = sends.unmatched();
  return (route) => (after.get(route) ?? 0) - (before.get(route) ?? 0);
}

/** Of these routes, those that get a write for each repeat. A heartbeat writes as often in an idle time as long. */
async function writtenByRepeats(stage: Stage, call: Call, routes: string[]): Promise<string[]> {
  let tookMs = 0;
  const busy = await unmatchedDuring(stage, async () => {
    const startedAt = performance.now();
    for (let turn = 1; turn <= LONE_REPEATS; turn++) await call.send(`repeat ${turn}`);
    tookMs = performance.now() - startedAt;
  });
  if (routes.every((route) => busy(route) < LONE_REPEATS - 1)) return [];
  const idle = await unmatchedDuring(stage, () => stage.pause(tookMs));
  return routes.filter((route) => busy(route) - idle(route) >= LONE_REPEATS - 1);
}

const loneRepeats: Scenario = {
  rule: "replay.once",
  title: "a lone repeat causes no other write downstream",
  alone: "sink",
  needs: ["hold"],
  isExtra: true,
  sends: 0,
  async run(stage) {
    const { newCall, begin, check, sends } = stage;
    // The run has made many repeats by now, so with no such write in all of it there is none to look for.
    let routes = [...sends.unmatched().keys()];
    if (routes.length === 0) return;
    const { call } = await begin(newCall());
    for (let round = 0; round < 2 && routes.length > 0; round++) routes = await writtenByRepeats(stage, call, routes);
    const seen = `Each repeat was followed by a write to ${routes.join(" and ")}, which does not come without one.`;
    // The writes may be those of another operation's repeats, until this one is tried alone.
    check(await call.send()).that(routes.length === 0, "sends nothing downstream", seen, {
      mayRetry: stage.name !== undefined,
    });
  },
};

/** A time in whole seconds is the same in a quick repeat even if it is made anew. */
const hasCoarseTime = ({ value }: Reply): boolean =>
  places(value).some(
    (place) => typeof place.value !== "object" && isTime(place) && !/\.\d|\d{13}/.test(String(place.value)),
  );

/** When the target's clock will surely show another second. On loopback its seconds turn when ours do. */
function nextSecond({ isLocal, has }: Stage): number {
  return (isLocal && !has("count") ? Math.floor(Date.now() / 1000) * 1000 : Date.now()) + tolerances.nextSecondMs;
}

/** The kind of replay that a repeat got, as a contract would state it. */
function replayTerms({ relation }: Stage, first: Reply, repeat: Reply): JsonObject {
  if (repeat.status === first.status && isDeepStrictEqual(repeat.value, first.value)) return { kind: "same" };
  const kind = isSuccess(repeat) ? "current" : relation(first, repeat) === "replay" ? "conflict" : "refusal";
  return { kind, reply: { status: repeat.status } };
}

const response: Scenario = {
  rule: "replay.response",
  title: "each of three repeats gets the first result",
  sends: perCarrier(1),
  run: (stage) =>
    each(stage.learnt.carriers, async (carrier) => {
      const { newCall, begin, check, pause, saw, has } = stage;
      const first = await begin(newCall({ via: [carrier] }));
      const later = nextSecond(stage);
      for (const turn of [1, 2, 3]) {
        if (turn === 3 && (has("count") || hasCoarseTime(first))) await pause(later - Date.now());
        const repeat = await first.call.send(`repeat ${turn}`, { isFresh: turn > 1 });
        if (!check(repeat).hasResultOf(first)) return;
        saw({ replay: replayTerms(stage, first, repeat) });
      }
    }),
};

const header: Scenario = {
  rule: "replay.marker",
  title: "repeats are marked, and the first reply is not",
  async run({ newCall, begin, check, contract, remark }) {
    const first = await begin(newCall());
    const { header: name } = contract.replay.marker as { header: string };
    const seen = first.headers[name.toLowerCase()];
    const isUnmarked = check(first).that(
      !hasReplayHeader(first, contract.replay.marker),
      `no ${name} header`,
      `${name}: ${seen}`,
    );
    if (isUnmarked && seen) remark(`a first reply has ${name}: ${seen.slice(0, 20)}.`);
    if (check(await first.call.send()).hasReplayHeader()) check(await first.call.send()).hasReplayHeader();
  },
};

/** Whether a repeat has the first reply's value. With no stated kind of replay, it may show the resource as it is now. */
function isComparable({ contract, relation, has, note }: Stage, first: Reply, repeat: Reply): boolean {
  const found = relation(first, repeat);
  if (!isKnown(found) && !(found === "unclear" && has("count"))) {
    throw new Untested("The repeat was not seen to be a replay, so there is none to compare.");
  }
  if (contract.replay.kind || isDeepStrictEqual(repeat.value, first.value)) return true;
  note(`a repeat gets another body than the first call: ${summary(repeat)}`);
  if (!isSuccess(repeat)) throw new Untested("A repeat is answered with a conflict, so there is no replay to compare.");
  return false;
}

const bytes: Scenario = {
  rule: "replay.bytes",
  title: "a replay has the same bytes, Content-Type and Location",
  async run(stage) {
    const { newCall, begin, check, saw, learnt } = stage;
    const first = await begin(newCall());
    const repeat = await first.call.send();
    if (learnt.signs.replayHeader) saw({ replay: { marker: learnt.signs.replayHeader } });
    const isSame = !isComparable(stage, first, repeat) || repeat.text === first.text;
    check(repeat).that(isSame, `the same bytes as ${summary(first)}`, `other bytes: ${summary(repeat)}`, {
      against: first,
    });
    for (const name of ["Content-Type", "Location"]) {
      const [was, is] = [first, repeat].map(({ headers }) => headers[name.toLowerCase()] ?? "(none)");
      check(repeat).that(was === is, `${name}: ${was}`, `${name}: ${is}`, { against: first });
    }
  },
};

export const replayScenarios: Scenario[] = [once, loneRepeats, response, header, bytes];
