import { Problem } from "../../base/problem.ts";
import { newMarker } from "../../base/random.ts";
import { carriersOf } from "../../spec/carriers.ts";
import type { Operation } from "../../spec/operation.ts";
import { replaceObjectIds } from "../bodies/events.ts";
import type { Settings } from "../config/settings.ts";
import type { EventOf } from "../history/events.ts";
import type { Access, Learnt } from "../scenario/access.ts";
import type { Call, Reply } from "../scenario/call.ts";
import { isSuccess, tookMs } from "../scenario/reply.ts";
import { isKnown } from "../scenario/signs.ts";
import { type Stage, stageFor } from "../scenario/stage.ts";
import { Trial } from "../scenario/trial.ts";
import type { Deployment } from "../target/deployment.ts";
import { control } from "./control.ts";
import { learnSigns, type Samples } from "./learn.ts";
import type { Running } from "./shared.ts";

type Honours = EventOf<"honours">["answer"];
/** Only here does what is known about the target change. */
type Learning = Access & { learnt: Learnt };

/** The control call was served, and no send of it was seen. */
export class Silence extends Problem {}

function silence({ plan, access }: Running, { sink, sinkUrl }: Deployment): Silence {
  const marker = access.preparer.countedBy(newMarker()) ? "marker" : `marker, ${plan.operation.marker ?? "{{marker}}"}`;
  if (plan.event.counter === "effects") {
    return new Silence(
      `\`effects\` counted no send for a plain first call. It must count the sends that hold the ${marker}.`,
    );
  }
  const where = sinkUrl ? `The sink at ${sinkUrl}` : "The sink";
  const orRows = plan.name === undefined ? "" : " If this operation only writes rows, give it its own `effects`.";
  if (sink?.tally.heard) {
    return new Silence(
      `${where} heard no send with a plain first call's ${marker}. The target must post the content, and not only to /hold.${orRows}`,
    );
  }
  return new Silence(
    `${where} heard nothing from a plain first call. Have the target post each send's content there, ` +
      `or raise \`sink.waitSeconds\` if it sends late, or remove \`sink\`.${orRows}`,
  );
}

export const nothingLearnt = ({ contract, operation }: Settings): Learnt => ({
  signs: {},
  carriers: carriersOf(contract),
  isUnique: operation.unique ?? false,
  roundTripMs: 0,
  slowestMs: 0,
  lagMs: 0,
});

const tryTo = (call: Call, label?: string): Promise<Reply | undefined> => call.send(label).catch(() => undefined);

/** The calls that show how replies are to be read: one body under two keys, and a repeat for each carrier. */
async function sample(access: Learning, { newCall, newKey, contract }: Stage, first: Reply): Promise<Samples> {
  const [twin, ...firsts] = await Promise.all([
    tryTo(first.call.with({ key: newKey() }), "the same body, under a new key"),
    ...carriersOf(contract).map((carrier, at) =>
      at === 0 ? control(access, () => newCall({ via: [carrier] })) : tryTo(newCall({ via: [carrier] })),
    ),
  ]);
  const served = firsts.filter((one) => one !== undefined && isSuccess(one)) as Reply[];
  // A conflict that names the first result must be known for one already, or it would be waited out.
  access.learnt.signs = learnSigns(contract, { first, twin, probes: served.map((one) => ({ first: one })) });
  const probes = await Promise.all(served.map(async (one) => ({ first: one, repeat: await tryTo(one.call) })));
  return { first, twin, probes };
}

/** Shows that every app and replica works, and measures one send of each form. */
function controls(
  access: Access,
  { newCall, sends, addressing, given, has }: Stage,
  { isStarting }: Deployment,
): Promise<unknown> {
  const measured = (form: string, at: number): Promise<unknown> =>
    at === 0
      ? control(access, newCall).then(sends.measureBy)
      : tryTo(newCall({ form })).then((one) => one && sends.measureBy(one));
  return Promise.all([
    ...(has("count") ? addressing.forms.map(measured) : []),
    given.apps > 1 && control(access, () => newCall({ app: 1 })),
    ...given.replicas.slice(1).map((replica) => control(access, () => newCall({ replica }), isStarting)),
  ]);
}

/** A count outranks what a reply looks like. */
async function honourOf(
  { relation, sends, has }: Stage,
  { first, repeat }: Samples["probes"][number],
): Promise<Honours> {
  const found = repeat ? relation(first, repeat) : "refusal";
  if (isKnown(found)) return "yes";
  if (found === "refusal") return repeat ? "no" : "unclear";
  if (has("count")) return (await sends.soFar(first.call)) > 1 ? "no" : "yes";
  return found === "new" ? "no" : "unclear";
}

/** An `effects` hook is believed only as far as it was seen to count: none for no call, and two for two. */
async function isBlind(
  { count }: Access,
  { sends, operation, contract, newKey }: Stage,
  { first, twin }: Samples,
  unsent: string,
): Promise<boolean> {
  if (await count?.(unsent)) {
    throw new Problem("`effects` counted a send for a marker that no call had. It must count only the marker's sends.");
  }
  // What is deleted cannot be deleted again, and an API that refuses a used reference never has two sends of one.
  const isTwinRefused = twin !== undefined && !isSuccess(twin);
  if (operation.method === "DELETE" || (isTwinRefused && !contract.otherKey)) return false;
  if ((await sends.soFar(first.call)) >= 2) return false;
  if (!contract.otherKey) return true;
  // The contract lets the target merge two events about one object, so the marker is given to a second object.
  const body = replaceObjectIds(first.call.body, first.call.marker);
  await tryTo(first.call.with({ key: newKey(), body }), "the same marker, in another object");
  return (await sends.soFar(first.call)) < 2;
}

/** A resource that `before` made may serve only one call, as a charge does for a full refund. */
const isUsedUp = ({ before, method }: Operation, twin: Reply | undefined): boolean =>
  Boolean(before?.length) && (method === "DELETE" || (twin !== undefined && !isSuccess(twin)));

/**
 * The first calls of an operation. They show that it works at all, and how its replies and sends are to be read.
 * `unsent` is a marker that no call has.
 */
export async function calibrate(
  running: Running,
  deployment: Deployment,
  unsent: string = newMarker(),
): Promise<Learnt> {
  const [{ plan }, { contract, operation }] = [running, running.plan];
  const access: Learning = { ...running.access, learnt: { ...running.access.learnt } };
  const trial = new Trial(access.history, undefined, access.count !== undefined);
  const stage = stageFor(plan, access, trial);
  try {
    const first = await control(access, stage.newCall, deployment.isStarting);
    const [samples, lagMs] = await Promise.all([
      sample(access, stage, first),
      access.count ? stage.sends.seen(first) : 0,
      controls(access, stage, deployment),
    ]);
    if (lagMs === undefined) throw silence(running, deployment);
    const isTwinRefused = isUsedUp(operation, samples.twin) && samples.twin !== undefined && !isSuccess(samples.twin);
    const isUnique = operation.unique ?? isUsedUp(operation, samples.twin);
    Object.assign(access.learnt, { lagMs, isUnique, signs: { ...learnSigns(contract, samples), isTwinRefused } });

    const { probes } = samples;
    const [honours, isCountBlind] = await Promise.all([
      Promise.all(probes.map((probe) => honourOf(stage, probe))),
      plan.event.counter === "effects" && isBlind(access, stage, samples, unsent),
    ]);
    if (isCountBlind) access.history.add({ type: "count-saturated" });
    const answer = (["yes", "unclear"] as const).find((one) => honours.includes(one)) ?? "no";
    access.history.add({ type: "honours", answer });
    const usable = probes.filter((_, at) => honours[at] === answer).map((probe) => probe.first);
    const times = [first, ...probes.flatMap((one) => [one.first, one.repeat ?? one.first])].map(tookMs);
    return {
      ...access.learnt,
      ...(answer !== "no" && { carriers: usable.flatMap(({ call }) => call.fields.via) }),
      isCountBlind,
      roundTripMs: Math.min(...times),
      slowestMs: Math.max(...times),
      oldest: usable[0],
    };
  } finally {
    trial.end();
  }
}
