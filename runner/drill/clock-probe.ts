import { setTimeout as sleep } from "node:timers/promises";
import type { JsonObject } from "../../base/json.ts";
import { MOMENTS } from "../../spec/rules/client.ts";
import { tolerances } from "../config/tolerances.ts";
import { Untested } from "../scenario/endings.ts";
import { findLibfaketime } from "../target/faketime.ts";
import { Stopped } from "./client.ts";
import { answered, DROPPED, SERVED } from "./handling.ts";
import type { Payout } from "./provider.ts";
import { type DrillStage, onStage, type Setup } from "./stage.ts";

/** Whether the time that the client goes by follows the drill's. `unlisted` is unseen, since `queue` left the payout out. */
export type ClientClock = "moves" | "stands" | "unseen" | "unlisted";

const JUMP_SECONDS = 7 * 3600;

const orNothing = (error: unknown): undefined => {
  if (error instanceof Untested || error instanceof Stopped) return undefined;
  throw error;
};

/** Leaves one payout with its outcome unknown to the client. */
async function leaveUnknown({ provider, client, newPayouts }: DrillStage): Promise<Payout> {
  const [payout] = newPayouts(1) as [Payout];
  provider.onPayout = () => DROPPED;
  provider.onLookup = () => (provider.attempts(payout).length > 0 ? answered(503) : SERVED);
  await client.run("send", [payout]);
  return payout;
}

/** The age that `queue` gives a payout shows the client's clock: it has grown by the jump, or only by the real time. */
async function byAge(stage: DrillStage): Promise<ClientClock> {
  const { provider, client } = stage;
  const start = performance.now();
  const { id } = await leaveUnknown(stage);
  provider.onLookup = () => SERVED;
  provider.jumpTo(JUMP_SECONDS);
  const listed = async (): Promise<JsonObject | undefined> =>
    (await client.run("queue")).find((line) => line.id === id);
  const line = await listed();
  if (!line) return "unlisted";
  const first = Number(line.ageSeconds);
  if (Number.isNaN(first)) return "unseen";
  if (first > JUMP_SECONDS / 2) return "moves";
  await sleep(tolerances.realAgeMs);
  const second = Number((await listed())?.ageSeconds);
  return second > first && second < (performance.now() - start) / 1000 + 2 ? "stands" : "unseen";
}

/** What a replay does past the window while the lookup fails. A correct client asks, and posts nothing. */
async function holdsBack(stage: DrillStage): Promise<boolean> {
  const { provider, client, windowSeconds } = stage;
  await leaveUnknown(stage);
  provider.jumpTo(windowSeconds * MOMENTS.longExpired);
  await client.run("replay");
  const replayed = provider.log.filter(({ step }) => step > 1);
  return replayed.length > 0 && replayed.every(({ kind }) => kind !== "attempt");
}

/**
 * A client with no `queue` that reads the real clock acts just like one that trusts its keys at any age. Only moving
 * the real clock tells them apart.
 */
async function readsRealClock(setup: Setup): Promise<boolean> {
  if (setup.client.clock !== undefined || !findLibfaketime()) return false;
  if ((await onStage(setup, holdsBack).catch(orNothing)) !== false) return false;
  const faked = { ...setup, client: { ...setup.client, clock: "faketime" } };
  return (await onStage(faked, holdsBack).catch(orNothing)) ?? false;
}

export async function probeClock(setup: Setup): Promise<ClientClock> {
  const seen = (await onStage(setup, byAge).catch(orNothing)) ?? "unseen";
  return (seen === "unseen" || seen === "unlisted") && (await readsRealClock(setup)) ? "stands" : seen;
}
