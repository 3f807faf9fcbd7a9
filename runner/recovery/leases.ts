import { setTimeout as sleep } from "node:timers/promises";
import { describeSeconds } from "../../base/time.ts";
import { tolerances } from "../config/tolerances.ts";
import { SINK } from "../history/breaks.ts";
import type { RedisKeys } from "../relay/round-trip.ts";
import type { Reply } from "../scenario/call.ts";
import { secondsAhead } from "../scenario/reply.ts";
import type { Broken } from "./broken.ts";
import { attempt, type Site, until } from "./site.ts";
import type { Survey } from "./survey.ts";
import type { Trace } from "./tracer.ts";

const { leaseSeconds, leaseShare } = tolerances.recovery;

interface Written {
  keys: RedisKeys;
  key: string;
  /** At least as long as the time that it was given to live. */
  lifeMs: number;
}

/**
 * Returns the Redis keys with a TTL that a trace wrote, in ascending TTL order, except those that `other` also wrote.
 * `ownership` selects the keys that the run owns, or those that it does not.
 */
async function writtenBy(
  { call, writes, startedAt }: Trace,
  other: Trace,
  ownership: "owned" | "unowned",
): Promise<Written[]> {
  const all: Written[] = [];
  for (const [relay, written] of writes) {
    const { keys } = relay;
    if (!keys) continue;
    // `written` lacks the keys that a script created without declaring them.
    const namedKeys = ownership === "owned" ? (await keys.listOwnedKeys()).filter((key) => call.isNamedIn(key)) : [];
    const names = [...new Set([...written, ...namedKeys])].filter((key) => !other.writes.get(relay)?.has(key));
    if (names.length === 0) continue;
    const lefts = await (ownership === "owned" ? keys.timesLeft(names) : keys.getUnownedTtls(names));
    all.push(
      ...names.map((key, at) => ({ keys, key, lifeMs: (lefts[at] ?? Number.NaN) + performance.now() - startedAt })),
    );
  }
  return all.filter(({ lifeMs }) => Number.isFinite(lifeMs)).sort((a, b) => a.lifeMs - b.lifeMs);
}

/** One way to let leases run out. It resolves with false if finished keys ran out too, so that nothing more can be judged. */
export type Lapse = () => Promise<boolean>;

/** Lets leases run out, and never the record of a finished call. */
export class Leases {
  readonly #site: Site;
  readonly #survey: Survey;
  /** The calls that wrote a possible lease in Redis which the run does not own, and so cannot end. */
  readonly #callsWithUnownedLease = new Set<Broken>();
  #recordMs: number | undefined;
  #hasWaited = false;

  constructor(site: Site, survey: Survey) {
    this.#site = site;
    this.#survey = survey;
  }

  /** The ways that this run has, in order. `finished` is a plain call that is older than all the broken ones. */
  *lapses(finished: Reply, calls: Broken[], reach: (seconds: number) => Promise<unknown>): Generator<Lapse> {
    const { relays, clock, plan } = this.#site;
    const guarded =
      (label: string, pass: () => unknown, ifClockWorks?: boolean): Lapse =>
      async () => {
        await pass();
        if (!(await this.#isKept(finished))) return false;
        for (const broken of calls) this.#lapse(broken, label, ifClockWorks);
        return true;
      };
    if (relays.some(({ keys }) => keys)) yield () => this.#expire(calls);

    const most = (plan.contract.retention?.seconds ?? Number.POSITIVE_INFINITY) / 2;
    const totals = clock ? [...new Set(leaseSeconds.map((seconds) => Math.floor(Math.min(seconds, most))))] : [];
    const wasAnyOpen = calls.some(({ isOpen }) => isOpen);
    for (const total of totals) {
      const label = `the clock is at +${describeSeconds(total)}, so leases run out`;
      yield guarded(label, () => reach(total), true);
    }
    const isAnyOpen = calls.some(({ isOpen }) => isOpen);
    if (wasAnyOpen && !isAnyOpen) clock?.sawItWork();

    const { longHoldMs } = plan;
    const isAllRedis = relays.length > 0 && relays.every(({ keys }) => keys);
    const needsTime = clock ? !clock.hasWorked && isAnyOpen : !isAllRedis || this.#survey.ack;
    if (!longHoldMs || !needsTime) return;
    this.#hasWaited = true;
    yield guarded(`${describeSeconds(longHoldMs / 1000)} pass, so leases run out`, () => sleep(longHoldMs));
  }

  /** Records that a worker may yet take this call's job up again. Its timers go by no key in Redis. */
  noteIfQueued({ step, break: { fault }, traces, trial }: Broken): void {
    const { clock, access } = this.#site;
    const { ack } = this.#survey;
    if (!ack || this.#hasWaited) return;
    // A worker that goes on after a failed send as it does after any other has given the job up.
    if (step.dependency === SINK && fault === "outage" && traces.some((trace) => trace.has(ack))) return;
    trial.record({ type: "queued", unlessClockWorks: clock !== undefined && access.settings.config.clock !== "redis" });
  }

  /** Whether a plain call that is older than all the broken ones has outlived its key, in real time. */
  async haveKeysExpired(finished: Reply): Promise<boolean> {
    const lifeMs = (this.#site.plan.contract.retention?.seconds ?? tolerances.leastLifetimeSeconds) * 1000;
    return performance.now() - finished.at > lifeMs / 2 && !(await this.#isKept(finished));
  }

  async #listWrittenKeys(traces: Trace[], ownership: "owned" | "unowned"): Promise<Written[]> {
    const referenceTrace = this.#survey.plain[0].trace;
    return (await Promise.all(traces.map((trace) => writtenBy(trace, referenceTrace, ownership)))).flat();
  }

  #lapse(broken: Broken, label: string, ifClockWorks?: boolean): void {
    if (this.#callsWithUnownedLease.has(broken)) return;
    broken.tell(label);
    broken.trial.record({ type: "lapsed", ifClockWorks });
  }

  async #isKept(first: Reply): Promise<boolean> {
    const { call: finished } = first;
    const { sendsOf, afterMs, plain } = this.#survey;
    const before = await sendsOf(finished.marker);
    const reply = await attempt(finished, "repeat");
    if (reply && secondsAhead(first, reply) > Math.min(...leaseSeconds) / 2) this.#site.clock?.sawItWork();
    const isSentAgain = await until(async () => (await sendsOf(finished.marker)) > before, afterMs);
    // A target that knows an expired key for one may refuse it.
    return !isSentAgain && reply !== undefined && (reply.status < 400 || reply.status === plain[0].repeat?.status);
  }

  /** The life of a finished record: that of the first of a plain call's keys without which its repeat is sent again. */
  async #measureRecord(): Promise<number> {
    const { reply, trace } = this.#survey.plain.at(-1) as Survey["plain"][0];
    for (const { keys, key, lifeMs } of await this.#listWrittenKeys([trace], "owned")) {
      await keys.expire([key]);
      if (!(await this.#isKept(reply))) return lifeMs;
    }
    return (this.#site.plan.contract.retention?.seconds ?? 2 * Math.max(...leaseSeconds)) * 1000;
  }

  async #expire(calls: Broken[]): Promise<boolean> {
    this.#recordMs ??= await this.#measureRecord();
    const longestMs = this.#recordMs * leaseShare;
    const isLease = ({ lifeMs }: Written): boolean => lifeMs < longestMs;
    const isAllRedis = this.#site.relays.every(({ keys }) => keys);
    for (const broken of calls) {
      const leases = (await this.#listWrittenKeys(broken.traces, "owned")).filter(isLease);
      for (const { keys, key } of leases) await keys.expire([key]);
      if ((await this.#listWrittenKeys(broken.traces, "unowned")).some(isLease)) {
        this.#callsWithUnownedLease.add(broken);
        broken.tell("a Redis key that it wrote is left unchanged, since this run is not known to own it");
      } else if (leases.length > 0) this.#lapse(broken, "its leases in Redis run out");
      else if (isAllRedis) this.#lapse(broken, "it has no lease in Redis that could run out");
    }
    return true;
  }
}
