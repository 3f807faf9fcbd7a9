import { describeMs, describeSeconds } from "../../base/time.ts";
import { tolerances } from "../../runner/config/tolerances.ts";
import { readValue } from "../../runner/http/body.ts";
import type { Call, Reply } from "../../runner/scenario/call.ts";
import { Untested } from "../../runner/scenario/endings.ts";
import type { StageWith } from "../../runner/scenario/scenario.ts";
import { type Relation, relation } from "../../runner/scenario/signs.ts";
import type { Stage } from "../../runner/scenario/stage.ts";
import type { Planted, PlantedKey } from "../../runner/target/planted.ts";
import type { CarrierName } from "../../spec/carriers.ts";
import { lifetimeOf, marginOf } from "./expiry.ts";
export type Planting = StageWith<"keys">;
type Bound = "kept" | "refused" | "freed";

export const secondsSince = (time: string): number => (Date.now() - Date.parse(time)) / 1000;
export const fileOf = ({ planted }: Planting): Planted => planted as Planted;

/** The best time for a run is this many seconds from the end of a key's lifetime: 20 minutes in 24 hours. */
export const bestGap = ({ contract }: Stage): number => Math.max(lifetimeOf(contract) / 72, 1.5 * marginOf(contract));

export async function plant(stage: Planting): Promise<void> {
  const sentAt = new Date().toISOString();
  const reply = await stage.begin(stage.newCall(), "a key for a later run");
  fileOf(stage).plant({ ...reply.sent.fields, carrier: reply.call.fields.via[0] as CarrierName }, sentAt, reply);
}

export function callOf(stage: Planting, planted: PlantedKey): Call {
  const { key, marker, carrier } = planted;
  return stage.newCall({ key, marker, via: [carrier], ...fileOf(stage).requestOf(planted), mayBeUsed: true });
}

export function relationTo(stage: Planting, planted: PlantedKey, reply: Reply): Relation {
  const first = fileOf(stage).replyOf(planted, reply);
  const found = relation({ ...first, value: readValue(first.text) }, reply, stage.learnt.signs, stage.contract);
  if (found !== "unclear") return found;
  throw new Untested(
    "The replies have no id or header that tells a replay from a new send. Set `clock` and `sink` instead.",
  );
}

/** Records what a key proved. An earlier bound stays for as long as it is valid and the new one is not good enough. */
export function prove(stage: Planting, name: Bound, boundary: number, ageSeconds?: number): boolean {
  const [{ own }, lifetime] = [fileOf(stage), lifetimeOf(stage.contract)];
  const gap = (age: number = Number.POSITIVE_INFINITY): number => Math.abs(age - boundary);
  const isClose = (age?: number): boolean => gap(age) <= lifetime * tolerances.plantedShare;
  if (own[name] && secondsSince(own[name].at) > Math.max(tolerances.proofSeconds, 7 * lifetime)) own[name] = undefined;
  if (ageSeconds !== undefined && (isClose(ageSeconds) || gap(ageSeconds) < gap(own[name]?.ageSeconds))) {
    own[name] = { ageSeconds, at: new Date().toISOString() };
  }
  return isClose(own[name]?.ageSeconds);
}

/** What has been proved so far, and when a key will next have the age that is still to be tested. */
export function progressOf(stage: Planting, ageSeconds: number): string {
  const { kept, refused, freed, keys } = fileOf(stage).own;
  const proved = Object.entries({ kept, refused, free: freed }).flatMap(([name, proof]) =>
    proof ? [`${name} at ${describeSeconds(proof.ageSeconds)}`] : [],
  );
  const times = keys.map(({ answeredAt }) => Date.parse(answeredAt) + ageSeconds * 1000);
  const next = Math.min(...times.filter((time) => time > Date.now()), Date.now() + ageSeconds * 1000);
  return (
    (proved.length > 0
      ? `Planted keys: ${proved.join(", ")}.`
      : "No key that an earlier run planted is the right age yet.") +
    ` Run next at about ${new Date(next).toISOString().replace(/\.\d+/, "")}, in ${describeMs(next - Date.now())}.`
  );
}
