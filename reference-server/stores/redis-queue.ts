import { stringify } from "lossless-json";
import { parseBody } from "../body.ts";
import type { Reply } from "../http.ts";
import {
  EnqueueUnconfirmedError,
  type Job,
  type JobAttempt,
  type JobListener,
  type JobQueue,
  type JobResult,
} from "../queue.ts";
import type { Claim } from "../store.ts";
import { Leases } from "./leases.ts";
import type { RedisCommands } from "./redis-commands.ts";
import {
  BEGIN_JOB,
  ENQUEUE_JOB,
  FINISH_JOB,
  GET_STATUS,
  getJobKeys,
  JOB_LEASE_MS,
  LIST_DUE_JOBS,
  LOAD_JOB,
  QUEUE,
  REQUEUE_JOB,
} from "./redis-queue-scripts.ts";
import { CLOCK } from "./redis-scripts.ts";

const SCAN_INTERVAL_MS = 500;
/** While the queue is empty, pub/sub announces new jobs. This covers a pub/sub connection that has gone silent. */
const IDLE_SCAN_INTERVAL_MS = 30_000;
const SCAN_BATCH_SIZE = 100;

/** The job queue that replicas share. */
export class RedisQueue implements JobQueue {
  readonly isDurable = true;
  readonly #closeController = new AbortController();
  readonly closeSignal: AbortSignal = this.#closeController.signal;
  readonly #commands: RedisCommands;
  readonly #endClaimLease: (token: string) => void;
  readonly #leases = new Leases<JobAttempt>((attempt) => this.#holdJob(attempt), JOB_LEASE_MS / 3);
  /** Jobs with a write in the backlog. Another attempt at one of them would only add a second write. */
  readonly #backloggedJobIds = new Set<string>();
  #watcher: { listener: JobListener; keepMs: number } | undefined;
  #scanTimer: NodeJS.Timeout | undefined;
  #isIdle = false;
  #isScanRequested = false;

  constructor(commands: RedisCommands, endClaimLease: (token: string) => void) {
    this.#commands = commands;
    this.#endClaimLease = endClaimLease;
  }

  async enqueueJob(job: Job, reply: Reply, claim?: Claim): Promise<void> {
    const keys = getJobKeys(job.id, claim?.id);
    const values = [
      claim?.token ?? "",
      claim?.id ?? "",
      JSON.stringify(reply),
      job.id,
      stringify(job.content) as string,
    ];
    const write = (isRetry: boolean): Promise<unknown> =>
      this.#commands.runScript(ENQUEUE_JOB, keys, ...values, String(isRetry));
    const retryWrite = async ({ token }: Claim): Promise<void> => {
      if (!(await this.#commands.writeWithRetry(() => write(true)))) this.#endClaimLease(token);
    };
    await this.#commands.tryWrite(
      () => write(false),
      () => {
        if (claim) void retryWrite(claim);
        throw new EnqueueUnconfirmedError(`Redis did not confirm job ${job.id}`);
      },
    );
  }

  async beginJob(attempt: JobAttempt): Promise<boolean> {
    const isHeld = await this.#holdJob(attempt);
    if (isHeld) this.#leases.keep(attempt);
    return isHeld;
  }

  requeueJob(attempt: JobAttempt, delayMs: number): Promise<void> {
    return this.#endAttempt(REQUEUE_JOB, attempt, delayMs);
  }

  finishJob(attempt: JobAttempt, result: JobResult, keepMs: number): Promise<void> {
    return this.#endAttempt(FINISH_JOB, attempt, result, Math.ceil(keepMs));
  }

  async getStatus(id: string, keepMs: number): Promise<string | undefined> {
    return ((await this.#commands.runScript(GET_STATUS, getJobKeys(id), keepMs)) as string | null) ?? undefined;
  }

  watchJobs(listener: JobListener, keepMs: number): void {
    this.#watcher = { listener, keepMs: Math.ceil(keepMs) };
    void this.#scanQueue();
  }

  /** Reports that the queue may have gained a job. */
  requestScan(): void {
    this.#isScanRequested = true;
    if (this.#isIdle) this.#scheduleScan(false);
  }

  close(): void {
    this.#closeController.abort();
    this.#leases.close();
    clearTimeout(this.#scanTimer);
  }

  #runAttemptScript(script: string, { job, token }: JobAttempt, ...values: (string | number)[]): Promise<unknown> {
    return this.#commands.runScript(script, getJobKeys(job.id), job.id, job.attemptCount, token, ...values);
  }

  async #holdJob(attempt: JobAttempt): Promise<boolean> {
    return (await this.#runAttemptScript(BEGIN_JOB, attempt)) === 1;
  }

  async #endAttempt(script: string, attempt: JobAttempt, ...values: (string | number)[]): Promise<void> {
    const forgetAttempt = (): void => {
      this.#leases.end(attempt.token);
      this.#backloggedJobIds.delete(attempt.job.id);
    };
    this.#backloggedJobIds.add(attempt.job.id);
    const write = (): Promise<void> => this.#runAttemptScript(script, attempt, ...values).then(forgetAttempt);
    if (!(await this.#commands.writeWithRetry(write))) forgetAttempt();
  }

  #scheduleScan(isIdle: boolean): void {
    clearTimeout(this.#scanTimer);
    this.#isIdle = isIdle;
    if (this.closeSignal.aborted) return;
    const delayMs = isIdle ? IDLE_SCAN_INTERVAL_MS : SCAN_INTERVAL_MS;
    this.#scanTimer = setTimeout(() => void this.#scanQueue(), delayMs).unref();
  }

  async #scanQueue(): Promise<void> {
    this.#isIdle = false;
    this.#isScanRequested = false;
    // After an error the queue may hold jobs, so the next scan follows soon.
    const isEmpty = await this.#dispatchDueJobs().then(
      (jobCount) => jobCount === 0,
      () => false,
    );
    this.#scheduleScan(isEmpty && !this.#isScanRequested);
  }

  /** Returns the number of jobs in the queue, due or not. */
  async #dispatchDueJobs(): Promise<number> {
    const jobCount = await this.#commands.runCommand((redis) => redis.zCard(QUEUE));
    if (jobCount === 0) return 0;
    const ids = (await this.#commands.runScript(LIST_DUE_JOBS, [QUEUE, CLOCK], SCAN_BATCH_SIZE)) as string[];
    for (const id of ids) await this.#dispatchJob(id);
    return jobCount;
  }

  async #dispatchJob(id: string): Promise<void> {
    if (!this.#watcher?.listener.isEligible(id) || this.#backloggedJobIds.has(id)) return;
    const { listener, keepMs } = this.#watcher;
    const fields = await this.#commands.runScript(LOAD_JOB, getJobKeys(id), id, keepMs);
    if (!fields || !listener.isEligible(id)) return;
    const [content, attemptCount, ageMs] = fields as [string, number, number];
    listener.onDue({ id, content: parseBody(content), attemptCount, enqueuedAtMs: performance.now() - ageMs });
  }
}
