import { stringify } from "lossless-json";
import type { Settings } from "../config/settings.ts";
import type { History } from "../history/history.ts";
import type { Relay } from "../relay/round-trip.ts";
import { runCommand } from "./process.ts";
import type { Sql } from "./sql.ts";
import { callHook, type Reach } from "./url-hook.ts";

/** Moves the target's time forward. What it answers may show that it did. */
export type Advance = (seconds: number) => Promise<unknown> | unknown;

/** What a hook answers that ages stored records and no clock: how many it changed. */
class Aged {
  readonly hasAny: boolean;
  /** The Redis keys that the target created and that could not be aged. */
  readonly skippedCount: number;

  constructor(agedCount: number, skippedCount: number = 0) {
    this.hasAny = agedCount > 0;
    this.skippedCount = skippedCount;
  }
}

function createRedisClock(relays: Relay[]): Advance {
  const stores = relays.flatMap(({ keys }) => keys ?? []);
  for (const { monitorProblem } of stores) if (monitorProblem) throw monitorProblem;
  return async (seconds) => {
    const results = await Promise.all(stores.map((keys) => keys.age(seconds)));
    return new Aged(
      results.reduce((sum, { agedCount }) => sum + agedCount, 0),
      results.reduce((sum, { skippedCount }) => sum + skippedCount, 0),
    );
  };
}

/** The config's clock, unless that is faketime. */
export function clockHook({ config, folder }: Settings, reach: Reach, sql: Sql, relays: Relay[]): Advance | undefined {
  const { clock } = config;
  if (clock === "redis") return createRedisClock(relays);
  if (typeof clock !== "object") return undefined;
  if ("sql" in clock) return async (seconds) => new Aged((await sql.run("clock", clock, seconds)).rowCount ?? 0);
  if ("run" in clock) {
    return (seconds) =>
      runCommand(clock.run, { what: "clock command", folder, env: { ONCEPROOF_ADVANCE_SECONDS: String(seconds) } });
  }
  return (advanceSeconds) => callHook("clock", clock, reach, JSON.stringify({ advanceSeconds }));
}

/** The times and numbers in a hook's answer, in order. A time is in milliseconds. */
function readingsOf(answer: unknown): number[] {
  const text = typeof answer === "string" ? answer : (stringify(answer) ?? "");
  const found = text
    .slice(0, 4000)
    .match(/\d{4}-\d\d-\d\d[T ][\d:.]+|\w{3},? [\w ]{6,12} \d\d:\d\d:\d\d(?: \w+ \d{4})?|\d+(?:\.\d+)?/g);
  return (found ?? []).map((one) => (one.includes(":") ? Date.parse(one) : Number(one)));
}

/** Whether something in a hook's answers grew by a step, in seconds or milliseconds. An echo of the step does not. */
export function showsStep(before: unknown, after: unknown, seconds: number): boolean {
  const earlier = readingsOf(before);
  return readingsOf(after).some((reading, at) => {
    const grown = reading - (earlier[at] ?? Number.NaN);
    return [grown, grown / 1000].some((one) => Math.abs(one - seconds) < Math.min(seconds / 2, 60));
  });
}

/** The target's clock during a run. Each jump goes into the history, and so does any sign that it worked. */
export class Clock {
  readonly #advance: Advance;
  readonly #history: History;
  #answer: unknown;
  /** The hook has answered with a time that moved as it was told to. */
  showedItsTime = false;
  /** That, or anything else, showed that it does something. */
  hasWorked = false;
  /** The Redis keys that the latest jump left unchanged, since another client has written them. */
  skippedKeyCount = 0;

  constructor(advance: Advance, history: History) {
    this.#advance = advance;
    this.#history = history;
  }

  async advance(seconds: number): Promise<void> {
    this.#history.add({ type: "clock", seconds });
    const answer = await this.#advance(seconds);
    this.showedItsTime ||= showsStep(this.#answer, answer, seconds);
    this.#answer = answer;
    if (answer instanceof Aged) this.skippedKeyCount = answer.skippedCount;
    if (this.showedItsTime || (answer instanceof Aged && answer.hasAny)) this.sawItWork();
  }

  sawItWork(): void {
    if (!this.hasWorked) this.#history.add({ type: "clock-works" });
    this.hasWorked = true;
  }
}
