import type { JsonObject } from "../base/json.ts";
import type { Reply } from "./http.ts";
import type { Claim } from "./store.ts";

/** A send that was accepted with a 202. */
export interface Job {
  /** Also the name of the value that holds its stats. */
  id: string;
  content: JsonObject;
  /** How many attempts have ended with nothing sent. The queue ignores a write that carries an earlier count. */
  attemptCount: number;
  /** When it was enqueued, on the scale of `performance.now()`. */
  enqueuedAtMs: number;
}

export interface JobAttempt {
  job: Job;
  token: string;
}

export type JobResult = "sent" | "failed" | "unknown";

/**
 * Holds each job from before its 202 until its result:
 *
 *     waiting --beginJob--> begun --finishJob--> sent, failed or unknown
 *        ^                    |
 *        +----requeueJob------+   (nothing went out)
 *
 * Any replica may begin a waiting job. A begun job is never taken over: if its holder dies, its stats become `unknown`.
 */
export interface JobQueue {
  /** Whether jobs outlive this process. */
  isDurable: boolean;
  /** Aborts when the store closes. */
  closeSignal: AbortSignal;
  /**
   * Stores `job` with the stats `queued`. A durable queue stores `reply` under `claim` in the same atomic step. Rejects
   * with `StoreDown` if nothing was stored, and with `EnqueueUnconfirmedError` if that is not known.
   */
  enqueueJob(job: Job, reply: Reply, claim?: Claim): Promise<void>;
  /** Resolves to true for at most one attempt of each `attemptCount`. Only that attempt may send. */
  beginJob(attempt: JobAttempt): Promise<boolean>;
  /** Ends an attempt that sent nothing, and makes its job due in `delayMs`. Never rejects. */
  requeueJob(attempt: JobAttempt, delayMs: number): Promise<void>;
  /** Deletes the job, and keeps `result` as its stats for `keepMs`. Never rejects. */
  finishJob(attempt: JobAttempt, result: JobResult, keepMs: number): Promise<void>;
  /** Returns the stats of a queued or direct send. `keepMs` is the TTL with which they were stored. */
  getStatus(id: string, keepMs: number): Promise<string | undefined>;
  /**
   * Until the store closes, calls `onDue` with each due job for which `isEligible` is true: a retry, or a job that
   * another process left. The `unknown` stats of a dead holder's job are kept for `keepMs`.
   */
  watchJobs?(listener: JobListener, keepMs: number): void;
}

export interface JobListener {
  isEligible(id: string): boolean;
  onDue(job: Job): void;
}

/** The job may have been stored. If its call has a claim, the store retries the write, which also finishes the claim. */
export class EnqueueUnconfirmedError extends Error {}
