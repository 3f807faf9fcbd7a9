import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import type { Contract } from "../../spec/contract.ts";
import { waitMsOf } from "../../spec/terms.ts";
import { tolerances } from "../config/tolerances.ts";
import type { Call, Reply } from "./call.ts";
import { likenessOf, matches, resembles } from "./reply.ts";
import { type Signs, saysNotYet } from "./signs.ts";

const isRepeatOf = ({ fields }: Call, { fields: first }: Call): boolean =>
  fields.app === first.app && fields.path === first.path && isDeepStrictEqual(fields.body, first.body);

/**
 * Where a contract has no wait, a target may say "in progress" for a moment after the first reply, or while it serves
 * another repeat. That is waited out, so that it is neither judged nor learnt from.
 */
export class Patience {
  /** Replies that were seen to pass, and those that other requests under a used key were seen to keep getting. */
  readonly #passing = new Set<string>();
  readonly #lasting = new Set<string>();
  readonly #queues = new Map<string, Promise<unknown>>();
  readonly #contract: Contract;

  constructor(contract: Contract) {
    this.#contract = contract;
  }

  waitOut(reply: Reply, first: Reply, signs: Signs, sendAgain: () => Promise<Reply>): Promise<Reply> | Reply {
    const isPending = (one: Reply): boolean => saysNotYet(one, signs, this.#contract, first);
    if (waitMsOf(this.#contract) > 0 || !isPending(reply)) return reply;
    // The retries of one key go one at a time, so that they do not keep each other out.
    const retry = (): Promise<Reply> => this.#retry(reply, first, isPending, sendAgain);
    const settled = (this.#queues.get(reply.call.key) ?? Promise.resolve()).then(retry, retry);
    this.#queues.set(reply.call.key, settled);
    return settled;
  }

  /** How long a refusal is given to pass. Many APIs answer another body with 409 for good, which must not cost much. */
  #patienceMs(refusal: Reply, first: Reply): number {
    const [{ call }, { otherBody }, likeness] = [refusal, this.#contract, likenessOf(refusal)];
    if (!isRepeatOf(call, first.call) && !this.#passing.has(likeness)) {
      if (this.#lasting.has(likeness)) return 0;
      const mayLast =
        typeof otherBody !== "object" || matches(refusal, otherBody) || call.fields.app !== first.call.fields.app;
      if (mayLast) return tolerances.briefStuckMs;
    }
    return this.#lasting.has(`${call.key} ${likeness}`) ? tolerances.briefStuckMs : tolerances.stuckMs;
  }

  async #retry(
    refusal: Reply,
    first: Reply,
    isPending: (reply: Reply) => boolean,
    sendAgain: () => Promise<Reply>,
  ): Promise<Reply> {
    const deadline = performance.now() + this.#patienceMs(refusal, first);
    let reply = refusal;
    for (let restMs = tolerances.askAgainMs; performance.now() < deadline; restMs *= 2) {
      await sleep(Math.min(restMs, deadline - performance.now()));
      reply = await sendAgain();
      if (!resembles(reply, refusal)) this.#passing.add(likenessOf(refusal));
      if (!isPending(reply)) return reply;
    }
    this.#lasting.add(`${reply.call.key} ${likenessOf(reply)}`);
    if (!isRepeatOf(reply.call, first.call)) this.#lasting.add(likenessOf(reply));
    return reply;
  }
}
