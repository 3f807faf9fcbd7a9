import { keepsMarker } from "../bodies/other-body.ts";
import { tolerances } from "../config/tolerances.ts";
import { SINK, type Step } from "../history/breaks.ts";
import type { Call, Reply } from "../scenario/call.ts";
import { Untested } from "../scenario/endings.ts";
import { isSuccess, summary } from "../scenario/reply.ts";
import { sendsFor, settleMsAfter } from "../scenario/sends.ts";
import { attempt, isQuiet, type Site, until } from "./site.ts";
import { isSameStep, type Trace } from "./tracer.ts";

/** A call that nothing was done to. */
export interface Plain {
  reply: Reply;
  trace: Trace;
  /** How long after its reply it was sent. */
  lagMs: number;
  /** The steps that it had made when it was answered. */
  beforeReply: Step[];
  repeat?: Reply;
}

/** How the target carries out a call when nothing is broken. */
export interface Survey {
  steps: Step[];
  total: number;
  plain: [Plain, ...Plain[]];
  /** How long the work may go on after the reply; 0 if none does. */
  afterMs: number;
  /** A call that has made no step for this long is waiting for something. */
  stallMs: number;
  /** "none" where its sends could not be told from those of the first body. */
  otherBody: "refused" | "replayed" | "sent" | "none";
  /** The step by which a worker takes a job that it has done off its queue. Until then, the job may come back. */
  ack?: Step;
  /** The step was made after the reply, so a worker's. */
  isLate(step: Step): boolean;
  /** How often a marker has been sent, by whichever counter has seen more. */
  sendsOf(marker: string): Promise<number>;
  /** The same by each counter that sees plain calls. */
  countsOf(marker: string): Promise<number[]>;
}

const { plainCalls, quietMs, stallMs, ackMs, maxSteps } = tolerances.recovery;

/** Makes a plain call, and waits for all its steps. */
export async function plainCall({ tracer, newCall, access, relays }: Site): Promise<Plain> {
  const call = await newCall();
  const trace = tracer.follow(call);
  const reply = await call.send();
  const beforeReply = [...trace.steps];
  if (!isSuccess(reply)) throw new Untested(`A plain call was refused, so none was broken: ${summary(reply)}`);
  const seenMs = await sendsFor(access).seen(reply);
  if (seenMs === undefined) throw new Untested("A plain call's send was not seen, so none was broken.");
  // Where `effects` counts a row, the delivery to the sink may come later still.
  const { sink, learnt } = access;
  if (learnt.oldest ? sink?.tally.deliveries(learnt.oldest.call.marker).length : sink?.tally.heard)
    await until(() => trace.steps.some(({ dependency }) => dependency === SINK), tolerances.settleMs);
  // A worker may be slow to take a job that it has sent off its queue. If that step were missed, a waiting job would seem lost.
  if (tracer.hasIdleTraffic || trace.steps.some(({ isKnownByReply }) => isKnownByReply))
    await until(() => trace.steps.at(-1)?.dependency !== SINK, ackMs);
  if (relays.length > 0) await until(() => isQuiet(trace, quietMs), tolerances.settleMs);
  if (trace.waiting.size > 0 && !(await until(() => trace.waiting.size === 0, tolerances.dwellMs)))
    tracer.forgetWaits(trace);
  return { reply, trace, beforeReply, lagMs: Math.max(0, seenMs, trace.lastAt - reply.until) };
}

async function traceRepeat({ tracer }: Site, plain: Plain): Promise<Trace> {
  const trace = tracer.follow(plain.reply.call, "repeat");
  plain.repeat = await plain.reply.call.send();
  return trace;
}

/** The steps that every one of these calls made. */
const commonTo = (traces: Trace[]): Step[] =>
  traces.at(-1)?.steps.filter((step) => traces.every((trace) => trace.has(step))) ?? [];

/** Of too many steps, those at the sink, their neighbours and both ends go first. The rest are evenly spaced. */
export function sampled(steps: Step[], limit: number): Step[] {
  const isNearSink = (at: number): boolean => [-1, 0, 1].some((by) => steps[at + by]?.dependency === SINK);
  const [places, ends] = [[...steps.keys()], Math.floor(limit / 8)];
  const first = places.filter((at) => at < ends || at >= steps.length - ends || isNearSink(at));
  const spaced = (from: number[], count: number): number[] =>
    from.length <= count
      ? from
      : Array.from({ length: count }, (_, at) => from[Math.floor((at * from.length) / count)] as number);
  const kept = spaced(first, limit);
  const others = places.filter((at) => !kept.includes(at));
  const chosen = new Set([...kept, ...spaced(others, limit - kept.length)]);
  return steps.filter((_, at) => chosen.has(at));
}

async function counterFor({ access: { count, sink } }: Site, plain: Call[]): Promise<Survey["countsOf"]> {
  const sums = new Set(plain.flatMap(({ marker }) => sink?.tally.sumsOf(marker) ?? []));
  const counters = [
    ...(count ? [count] : []),
    ...[...sums].map((sum) => (marker: string) => sink?.tally.countIn(sum, marker) ?? 0),
  ];
  const measured = await Promise.all(
    counters.map(async (of) => ({ of, unit: Math.max(...(await Promise.all(plain.map(({ marker }) => of(marker))))) })),
  );
  const seeing = measured.filter(({ unit }) => unit > 0);
  return (marker) => Promise.all(seeing.map(async ({ of, unit }) => Math.ceil((await of(marker)) / unit)));
}

function ackIn(steps: Step[]): Step | undefined {
  const sinkAt = steps.findLastIndex(({ dependency }) => dependency === SINK);
  if (sinkAt >= 0) return steps[sinkAt + 1];
  return steps.some(({ isKnownByReply }) => isKnownByReply) ? steps.at(-1) : undefined;
}

/** A rare timer may end the wait for it in one call. So it is enough that each call went on after its send. */
export function ackOf(traces: Trace[]): Step | undefined {
  const each = traces.map(({ steps }) => ackIn(steps));
  return ackIn(commonTo(traces)) ?? (each.includes(undefined) ? undefined : each[0]);
}

async function tryOtherBody(
  { tracer, relays, plan, stock }: Site,
  used: Call,
  isSent: (marker: string) => Promise<boolean>,
): Promise<Survey["otherBody"]> {
  if (relays.length === 0 || keepsMarker(plan)) return "none";
  const other = used.withOtherBody(stock.take());
  tracer.follow(other);
  const answer = await attempt(other, "another body");
  if (!answer || !isSuccess(answer)) return plan.contract.otherBody === "replay" ? "replayed" : "refused";
  return (await isSent(other.marker)) ? "sent" : "replayed";
}

/** Records the steps of a first call and of a repeat. */
export async function survey(site: Site): Promise<Survey> {
  const { tracer, relays, access } = site;
  const plain: Survey["plain"] = [await plainCall(site)];
  while (plain.length < (relays.length > 0 ? plainCalls : 1)) plain.push(await plainCall(site));
  const countsOf = await counterFor(
    site,
    plain.map(({ reply }) => reply.call),
  );
  const sendsOf = async (marker: string): Promise<number> => Math.max(0, ...(await countsOf(marker)));
  const repeats: Trace[] = [];
  for (const one of plain) repeats.push(await traceRepeat(site, one));

  const firsts = plain.map(({ trace }) => trace);
  const all = [...commonTo(firsts), ...commonTo(repeats)];
  const afterMs = settleMsAfter(
    Math.max(access.learnt.lagMs, ...plain.map(({ lagMs }) => (lagMs > quietMs ? lagMs : 0))),
  );
  const quickestMs = Math.min(...plain.map(({ reply }) => reply.until - reply.at));

  return {
    steps: sampled(all, maxSteps),
    total: all.length,
    plain,
    afterMs,
    stallMs: stallMs + Math.min(2 * quickestMs, tolerances.dwellMs),
    otherBody: await tryOtherBody(site, plain[0].reply.call, (marker) =>
      until(async () => (await sendsOf(marker)) > 0, afterMs),
    ),
    ack: afterMs > 0 && tracer.hasIdleTraffic ? ackOf(firsts) : undefined,
    isLate: (step) =>
      step.of === "first call" && !plain.every(({ beforeReply }) => beforeReply.some((one) => isSameStep(one, step))),
    sendsOf,
    countsOf,
  };
}
