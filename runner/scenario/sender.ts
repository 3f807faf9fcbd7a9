import { setTimeout as sleep } from "node:timers/promises";
import type { JsonObject } from "../../base/json.ts";
import { describeMs } from "../../base/time.ts";
import { fillHeaders, uuidOf } from "../../spec/template.ts";
import { changedBody, keepsMarker } from "../bodies/other-body.ts";
import { tolerances } from "../config/tolerances.ts";
import type { Caller } from "../http/caller.ts";
import { retryAfterMs } from "../http/client.ts";
import { HelperFailed } from "../http/helper.ts";
import type { Access } from "./access.ts";
import type { Call, Reply, Sender, SendOptions } from "./call.ts";
import { NotPrepared, Untested } from "./endings.ts";
import { BeforeFailed, filledIn } from "./preparer.ts";
import { isInFlight, isLimited, likenessOf } from "./reply.ts";
import { type Answer, transmit } from "./transmit.ts";
import type { Trial } from "./trial.ts";

const MAX_RENEWALS = 3;
const MAX_LIMITS_IN_FLIGHT = 2;

/** Why a reply is no answer to the call, so that the call is sent again. */
type Setback = "limits" | "overloads" | "renewals";
type Tries = Record<Setback, number> & { overloadedUntil?: number };

/** What a trial has seen of one key. */
interface KeyState {
  turns: number;
  first?: Reply;
  /** The likeness of each response by which the target passed on a refusal of the sink. */
  downstreamRefusals: Set<string>;
}

function setbackOf(
  { settings: { contract }, link }: Access,
  reply: Answer,
  turn: number,
  options: SendOptions,
  tries: Tries,
): Setback | undefined {
  if (reply.status === 401)
    return !reply.call.fields.hasBadCredentials && tries.renewals < MAX_RENEWALS ? "renewals" : undefined;
  // During a hold or a race, a 503 may be how the target says "in flight". So may a 429 that persists.
  const mayBeInFlight = options.isTimed && (turn > 0 || options.gate) && isInFlight(reply, contract);
  if (isLimited(reply, contract)) {
    return options.isUnpaced || (mayBeInFlight && tries.limits >= MAX_LIMITS_IN_FLIGHT) ? undefined : "limits";
  }
  if (reply.status !== 503 || options.takesErrors) return undefined;
  // A 503 to a new key can only be about the target's load. From then on, any reply like it is taken to be.
  if (turn === 0 && !options.gate) link.overloads.add(likenessOf(reply));
  if (mayBeInFlight && !link.overloads.has(likenessOf(reply))) return undefined;
  tries.overloadedUntil ??= performance.now() + tolerances.overloadMs;
  return performance.now() < tries.overloadedUntil ? "overloads" : undefined;
}

/** Stops the app's calls for as long as the target asks. */
function rest(caller: Caller, reply: Answer, cause: Setback, tries: Tries): void {
  const { firstMs, longestMs } = tolerances.limitBackoff;
  const ms = retryAfterMs(reply) ?? (cause === "limits" ? Math.min(firstMs * 2 ** tries.limits, longestMs) : undefined);
  if (cause === "renewals" || ms === undefined || caller.rest(ms)) return;
  throw new Untested(
    `The target answers ${reply.status} for over ${describeMs(tolerances.limitedMs)}. Run again later, and set \`rateLimit\`.`,
  );
}

function asNotPrepared(error: unknown): never {
  if (!(error instanceof HelperFailed)) throw error;
  const isRefusal = error.status !== undefined && error.status < 500;
  throw new NotPrepared(error.message, isRefusal, !(error instanceof BeforeFailed));
}

const prepare = ({ preparer, urls }: Access, call: Call): Promise<JsonObject> =>
  preparer.prepare(call, urls[call.fields.replica] as string).catch(asNotPrepared);

/** Sends a call as a polite guest: under the rate limit, waiting as told, and with a new token after a 401. */
async function sendPolitely(
  access: Access,
  trial: Trial,
  call: Call,
  label: string,
  turn: number,
  options: SendOptions,
  { downstreamRefusals }: KeyState,
): Promise<Reply> {
  const caller = access.link.callers[call.fields.app] as Caller;
  const priority = options.isTimed ? "timed" : turn > 0 ? "repeat" : "ordinary";
  const tries: Tries = { limits: 0, overloads: 0, renewals: 0 };
  const [{ marker }, { app, replica, hasBadCredentials }] = [call, call.fields];
  const saved = await prepare(access, call);

  for (let { gate } = options; ; gate = undefined) {
    const done = options.isUnpaced || gate ? undefined : await caller.pacer.take(priority);
    let cause: Setback | undefined;
    try {
      trial.signal.throwIfAborted();
      const session = await caller.session(access.urls[replica] as string).catch(asNotPrepared);
      const { values, renew } = session;
      const sent = filledIn(call, { ...values, ...saved });
      const own = { marker, uuid: uuidOf(marker), text: marker };
      const headers = fillHeaders(access.settings.apps[app]?.headers ?? {}, { ...own, ...values, ...saved });
      const credentials = hasBadCredentials ? caller.forge(headers) : headers;
      const refusalCount = access.sink?.watch(marker).refusalCount;
      const reply = await transmit(access, trial, sent, { ...options, gate, label, credentials });
      // A 429 or a 503 that is passed on from the sink says nothing about the target's own rate limit or load.
      if (reply.status === access.sink?.refusalStatus && access.sink.watch(marker).refusalCount !== refusalCount)
        downstreamRefusals.add(likenessOf(reply));
      const isDownstreamRefusal = downstreamRefusals.size > 0 && downstreamRefusals.has(likenessOf(reply));
      cause = isDownstreamRefusal ? undefined : setbackOf(access, reply, turn, options, tries);
      if (!cause || (cause === "renewals" && !renew())) {
        caller.servedAt = performance.now();
        return {
          ...reply,
          call,
          sent,
          session,
          turn,
          isDownstreamRefusal,
          wasLimited: tries.limits + tries.overloads > 0,
        };
      }
      rest(caller, reply, cause, tries);
    } finally {
      done?.();
    }
    options.onAir?.(false);
    if (cause === "overloads") {
      await access.link.goGently();
      // Calls that were turned away together must not come back together.
      const { firstMs, longestMs } = tolerances.overloadBackoff;
      await sleep(Math.min(firstMs * 2 ** tries.overloads, longestMs) * (0.5 + Math.random()));
    }
    tries[cause]++;
  }
}

/** Sends a trial's calls, and returns the replies that are to be judged. */
export function senderFor(access: Access, trial: Trial): Sender {
  const keys = new Map<string, KeyState>();
  return {
    prepare: (call) => prepare(access, call),
    isUnique: () => access.learnt.isUnique,
    countedBy: (marker) => access.preparer.countedBy(marker),
    changedBody({ body, marker }) {
      if (!keepsMarker(access.settings)) return undefined;
      const changed = changedBody(access.settings, body, marker);
      if (!changed) throw new Untested("The body has no field that may be changed. List one in `request.vary`.");
      return changed;
    },
    async send(call, label, options) {
      const used = keys.get(call.key) ?? { turns: 0, downstreamRefusals: new Set<string>() };
      keys.set(call.key, used);
      const turn = used.turns++;
      const send = (): Promise<Reply> =>
        sendPolitely(access, trial, call, label ?? (turn > 0 ? "repeat" : "first call"), turn, options, used);
      const reply = await send();
      if (turn === 0) used.first = reply;
      if (turn === 0 || options.isTimed || !used.first) return reply;
      return access.patience.waitOut(reply, used.first, access.learnt.signs, send);
    },
  };
}
