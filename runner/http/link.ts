import { tolerances } from "../config/tolerances.ts";
import type { Caller } from "./caller.ts";
import type { HttpClient, Incoming, Outgoing } from "./client.ts";

/** A server may close an idle connection just as it is used, or have room for only a few new ones at a time. */
export const isBroken = (error: unknown): boolean =>
  /^(ECONNRESET|EPIPE)$/.test(String((error as NodeJS.ErrnoException).code));

/** The way to the target, which adapts to what the target has shown that it can take. */
export class Link {
  readonly callers: [Caller, ...Caller[]];
  /** The likenesses of the replies by which the target turns calls away under load. */
  readonly overloads = new Set<string>();
  /** A call was seen to wait for one that was held. */
  keepsRepeatsWaiting = false;
  readonly http: HttpClient;
  #keepsAlive = true;
  #answeredAt = 0;
  /** A call timed out, and nothing at all was answered meanwhile. */
  #isSilent = false;

  constructor(http: HttpClient, callers: Link["callers"]) {
    this.http = http;
    this.callers = callers;
  }

  get keepsAlive(): boolean {
    return this.#keepsAlive;
  }

  /** For after a restart or a jump of the clock, which leaves idle connections dead. */
  stopKeepingAlive(): void {
    this.#keepsAlive = false;
  }

  /** For a target that has room for only a few connections at a time. */
  async goGently(): Promise<void> {
    this.stopKeepingAlive();
    for (const { pacer } of this.callers) pacer.concurrency = tolerances.gentleConcurrency;
    await this.http.closeIdle();
  }

  /** Gives a target that has gone silent its whole time again. */
  bePatient(): void {
    this.#isSilent = false;
  }

  /** `extraMs` is time on top of the usual. */
  async send(outgoing: Omit<Outgoing, "timeoutMs">, extraMs: number): Promise<Incoming> {
    const timeoutMs = (this.#isSilent ? tolerances.silentReplyMs : tolerances.replyMs) + extraMs;
    try {
      const incoming = await this.http.send({
        ...outgoing,
        isFresh: outgoing.isFresh || !this.#keepsAlive,
        timeoutMs,
      });
      [this.#answeredAt, this.#isSilent] = [performance.now(), false];
      return incoming;
    } catch (error) {
      const isQuiet = this.#answeredAt < performance.now() - tolerances.replyMs * tolerances.earlyShare;
      this.#isSilent ||= isQuiet && !outgoing.signal?.aborted;
      throw error;
    }
  }
}
