import { type Body, type JsonObject, merge } from "../../base/json.ts";
import { deriveOtherEvent, type OtherEvent } from "../../runner/bodies/events.ts";
import { lowerCased } from "../../runner/config/apps.ts";
import type { Call } from "../../runner/scenario/call.ts";
import { Absent, Untested } from "../../runner/scenario/endings.ts";
import { isSuccess, summary } from "../../runner/scenario/reply.ts";
import type { Scenario } from "../../runner/scenario/scenario.ts";
import type { Stage } from "../../runner/scenario/stage.ts";
import { fill, uuidOf } from "../../spec/template.ts";
import { retryUntilDone } from "./steps.ts";

const NO_TYPE = "The event has no field or header that names its type. Set `request.otherEvent` to test this.";
const SAME_WORK =
  "The event of the other type was counted as this event's work, and the count did not rise after it. " +
  "Set `request.otherEvent` to an earlier event that does not do this work.";
const QUEUE_BEHIND = "Neither this event's work nor that of a later one was seen in time. Raise `sink.waitSeconds`.";

function getOtherEvent({ operation }: Stage, call: Call): OtherEvent {
  const { otherEvent, headers } = operation;
  if (otherEvent) {
    const body = fill(otherEvent.body ?? {}, { marker: call.marker, uuid: uuidOf(call.marker) }) as JsonObject;
    return { body, headers: lowerCased(otherEvent.headers), isEarlierState: true };
  }
  const derivedEvent = deriveOtherEvent(call.body, lowerCased(headers));
  if (!derivedEvent) throw new Absent(NO_TYPE);
  return derivedEvent;
}

export const eventAfterOtherType: Scenario = {
  rule: "scope.event",
  title: "an event is carried out after one of another type about its object",
  sends: 2,
  async run(stage) {
    const { newCall, newKey, begin, check, sends, given } = stage;
    const call = newCall();
    const { body, headers, isEarlierState } = getOtherEvent(stage, call);
    const otherCall = call.with({ key: newKey(), body: merge(call.body, body) as Body, headers });
    const otherReply = await otherCall.send("an event of another type about the same object");
    const countBefore = await sends.soFar(call);

    const reply = await retryUntilDone(stage, call, undefined, {}, "the event");
    if (!check(reply).that(isSuccess(reply), "2xx, as a new event", undefined, { against: otherReply })) return;
    if (await sends.waitUntilAbove(reply, countBefore)) return;
    // A row that the first event inserts and the second updates is one row, and a derived event may report the same state.
    if (countBefore > 0 && (given.hasEffects || !isEarlierState)) throw new Untested(SAME_WORK);
    // The end of the wait is no evidence, since a queue may be behind. The work of a later event shows that it is not.
    const laterReply = await begin(newCall(), "a later event about another object");
    if ((await sends.seen(laterReply)) === undefined) throw new Untested(QUEUE_BEHIND);
    if ((await sends.soFar(call)) > countBefore) return;
    const seen = `${summary(reply)}, and its work was never done`;
    check(reply).that(false, "its work is done", seen, {
      against: otherReply,
      code: "missing-effect",
      traits: ["lost send"],
    });
  },
};
