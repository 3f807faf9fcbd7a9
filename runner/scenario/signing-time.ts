import { only } from "../history/events.ts";
import type { History } from "../history/history.ts";
import type { Incoming } from "../http/client.ts";
import { likenessOf } from "./reply.ts";

/**
 * The time that requests are signed with. A `clock` hook may move the time by which the target checks a signature, or
 * only age its records, and a restart may undo the move. So a request that is refused after a move is signed again with
 * each time that the target may have. A wrong one is refused before any work, which makes that safe.
 */
export class SigningTime {
  static readonly #all = new WeakMap<History, SigningTime>();
  readonly #history: History;
  /** The refusals that another time cured. Some targets answer a bad signature with 500. */
  readonly #cured = new Set<string>();
  #accepted = { aheadSeconds: 0, jumps: 0 };

  private constructor(history: History) {
    this.#history = history;
  }

  static of(history: History): SigningTime {
    const found = SigningTime.#all.get(history) ?? new SigningTime(history);
    SigningTime.#all.set(history, found);
    return found;
  }

  /** `send` makes the request, signed this far ahead of our own clock. */
  async send<T extends Incoming>(send: (aheadSeconds: number, isAgain: boolean) => Promise<T>): Promise<T> {
    const jumps = only("clock", this.#history.events).map(({ seconds }) => seconds);
    const sinceEach = jumps.map((_, at) => jumps.slice(at).reduce((sum, seconds) => sum + seconds, 0));
    const isUnknown = jumps.length !== this.#accepted.jumps;
    const mayBeStale = (reply: Incoming): boolean =>
      [400, 401, 403].includes(reply.status) ||
      (reply.status > 400 && reply.status !== 409 && (isUnknown || this.#cured.has(likenessOf(reply))));

    let refusal: T | undefined;
    for (const aheadSeconds of new Set([this.#accepted.aheadSeconds, ...sinceEach, 0])) {
      const reply = await send(aheadSeconds, refusal !== undefined);
      if (mayBeStale(reply)) refusal ??= reply;
      else {
        if (refusal) this.#cured.add(likenessOf(refusal));
        this.#accepted = { aheadSeconds, jumps: jumps.length };
        return reply;
      }
    }
    return refusal as T;
  }
}
