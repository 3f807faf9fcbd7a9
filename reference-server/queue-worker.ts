import { randomUUID } from "node:crypto";
import { setTimeout as sleep, setImmediate as waitForNextTurn } from "node:timers/promises";
import { NotSent, RejectedError } from "./gateway.ts";
import type { Parts } from "./parts.ts";
import type { Job, JobAttempt, JobResult } from "./queue.ts";

const FIRST_RETRY_DELAY_MS = 250;
const MAX_RETRY_DELAY_MS = 4000;

/** Sends queued jobs, each at most once. */
export class QueueWorker {
  readonly #activeJobIds = new Set<string>();

  /** Starts to take the jobs that are due in the store. */
  start(parts: Parts): void {
    parts.store.queue.watchJobs?.(
      {
        isEligible: (id) => !parts.drain?.hasBegun && !this.#activeJobIds.has(id),
        onDue: (job) => this.runJob(parts, job),
      },
      parts.terms.lifetimeMs,
    );
  }

  /** Sends `job` in the background. A drain waits for it. */
  runJob(parts: Parts, job: Job): void {
    this.#activeJobIds.add(job.id);
    const task = sendJob(parts, job).finally(() => this.#activeJobIds.delete(job.id));
    parts.drain?.work.add(task);
  }
}

/** Returns the result of `attempt`, or undefined if nothing went out and the job is to be tried again. */
async function runAttempt(parts: Parts, attempt: JobAttempt): Promise<JobResult | undefined> {
  const { gateway, store, terms, drain } = parts;
  let isBeginRejected = false;
  // The job is begun only once the gateway is connected, so a crash until then leaves it waiting, and not unknown.
  const beginJob = async (): Promise<void> => {
    isBeginRejected = !(await store.queue.beginJob(attempt).catch(() => false));
    if (isBeginRejected) throw new Error(`Job ${attempt.job.id} could not be begun`);
  };
  try {
    await gateway(attempt.job.content, undefined, beginJob);
    return "sent";
  } catch (error) {
    if (!(error instanceof NotSent)) return "unknown";
    if (isBeginRejected || drain?.cutOff.aborted) return undefined;
    const isExpired = performance.now() - attempt.job.enqueuedAtMs >= terms.lifetimeMs;
    return error instanceof RejectedError || isExpired ? "failed" : undefined;
  }
}

async function sendJob(parts: Parts, job: Job): Promise<void> {
  const { store, terms, drain } = parts;
  const { queue } = store;
  // The call's own last write goes first, so that its 202 does not wait behind this job.
  await waitForNextTurn();
  for (let { attemptCount } = job; ; attemptCount++) {
    const attempt = { job: { ...job, attemptCount }, token: randomUUID() };
    const result = await runAttempt(parts, attempt);
    if (result) return queue.finishJob(attempt, result, terms.lifetimeMs);

    const delayMs = Math.min(FIRST_RETRY_DELAY_MS * 2 ** attemptCount, MAX_RETRY_DELAY_MS);
    await queue.requeueJob(attempt, delayMs);
    // A durable queue hands the job out again. Otherwise only this loop has it, and a drain waits for the loop.
    if (queue.isDurable) return;
    const signal = AbortSignal.any([queue.closeSignal, ...(drain ? [drain.cutOff] : [])]);
    if (!(await sleep(delayMs, true, { signal }).catch(() => false))) return;
  }
}
