import { type JsonObject, places } from "../../base/json.ts";
import { tolerances } from "../../runner/config/tolerances.ts";
import type { Call, Reply, SendOptions } from "../../runner/scenario/call.ts";
import { Untested } from "../../runner/scenario/endings.ts";
import type { Plan } from "../../runner/scenario/plan.ts";
import { idOf, isKnown } from "../../runner/scenario/signs.ts";
import type { Stage } from "../../runner/scenario/stage.ts";
import { type CarrierName, carriersOf } from "../../spec/carriers.ts";
import { CANNOT_TELL, COUNT_SATURATED } from "../../spec/needs.ts";
/** For a scenario's `sends`: this many for each carrier. */
export const perCarrier =
  (sends: number) =>
  ({ contract }: Plan): number =>
    sends * carriersOf(contract).length;

/** One of the carriers, for a call's `via`: the next for each number. */
export const byTurns = (carriers: CarrierName[], turn: number): CarrierName[] =>
  carriers.filter((_, at) => at === turn % carriers.length);

/** Runs a step for each item, side by side. */
export async function each<T>(items: readonly T[], step: (item: T, at: number) => Promise<unknown>): Promise<void> {
  await Promise.all(items.map(step));
}

/** Repeats a call as a patient client would, until it is no longer told that the first is in flight. */
export async function retryUntilDone(
  { pause, saysNotYet }: Stage,
  call: Call,
  isDone: (reply: Reply) => boolean = () => false,
  options: SendOptions = {},
  label: string = "retry",
): Promise<Reply> {
  const deadline = performance.now() + tolerances.stuckMs;
  for (let restMs = tolerances.askAgainMs; ; restMs *= 2) {
    const reply = await call.send(label, { isTimed: true, ...options });
    if (isDone(reply) || !saysNotYet(reply) || performance.now() > deadline) return reply;
    await pause(Math.min(restMs, deadline - performance.now()));
  }
}

/** Whether a repeat was carried out, by the count if that can show a second send. */
export async function wasSentAgain(stage: Stage, first: Reply, repeat: Reply): Promise<boolean> {
  const { has, learnt, sends, relation } = stage;
  if (has("count") && !learnt.isCountBlind) return (await sends.soFar(first.call)) > 1;
  const found = relation(first, repeat);
  // An id that only echoes the repeat's own header is new whether or not the send is.
  const isEcho = Object.values(repeat.call.fields.headers ?? {}).includes(idOf(repeat, learnt.signs) ?? "");
  if (found === "unclear" || (found === "new" && isEcho))
    throw new Untested(learnt.isCountBlind ? COUNT_SATURATED : CANNOT_TELL);
  return found === "new";
}

/** The target took a repeat for a new call. One that replays and sends as well has not forgotten the key. */
export async function wasForgotten(stage: Stage, first: Reply, repeat: Reply): Promise<boolean> {
  return !isKnown(stage.relation(first, repeat)) && wasSentAgain(stage, first, repeat);
}

/** What a `unique` API answers to a used reference under a new key, which is about its own constraint and no key. */
export async function constraintOf({ operation, newKey }: Stage, call: Call): Promise<Reply | undefined> {
  return operation.unique ? call.with({ key: newKey() }).send("the same reference, under a new key") : undefined;
}

/** The calls that are left of the rate limit, if a reply says. */
export function remainingIn({ headers }: Reply): number {
  const plain = Object.entries(headers).find(([name]) => /^(x-)?rate-?limit-remaining/.test(name))?.[1];
  return Number.parseInt(plain ?? /\b(?:r|remaining)=(\d+)/.exec(headers.ratelimit ?? "")?.[1] ?? "", 10);
}

/** A refusal as a contract would state it: its status, and its most telling text that names no single call. */
export function patternOf({ status, value }: Reply): JsonObject {
  const texts = places(value).filter((place) => typeof place.value === "string" && /^\D{4,200}$/.test(place.value));
  const text =
    texts.find(({ name }) => /^(code|error_?code)$/i.test(name)) ??
    texts.find(({ name }) => /message|detail|error|title/i.test(name));
  return text ? { status, text: text.value } : { status };
}
