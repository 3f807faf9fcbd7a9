import { isDeepStrictEqual } from "node:util";
import type { CarrierName } from "../../spec/carriers.ts";
import type { ReplyPattern } from "../../spec/contract.ts";
import { CANNOT_TELL } from "../../spec/needs.ts";
import type { Trait } from "../../spec/rules/rule.ts";
import { describeReply, waitMsOf } from "../../spec/terms.ts";
import { tolerances } from "../config/tolerances.ts";
import type { FindingCode } from "../history/events.ts";
import { wordingOf } from "../http/body.ts";
import type { Reply } from "./call.ts";
import type { Checking } from "./checking.ts";
import { Untested } from "./endings.ts";
import { hasStatus, isAcknowledgement, isInFlight, isOutage, isSuccess, matches, summary, tookMs } from "./reply.ts";
import { SendCheck } from "./sends.ts";
import { hasReplayHeader, idOf, isKnown, type Relation, relation, saysNotYet } from "./signs.ts";

export interface Extras {
  /** The reply that this one is compared with. */
  against?: Reply;
  code?: FindingCode;
  traits?: Trait[];
  detail?: Trait;
  mayRetry?: boolean;
  /** Added to what was seen. */
  hint?: string;
  /** A likelier cause than the rule's own. */
  cause?: string;
}

const OTHER_WORDS =
  "The status is right, but the message or a header is not the contract's. The target words this refusal in its own way, or refuses for another reason.";

const NOT_ACKNOWLEDGED =
  "A finished duplicate gets an error. A sender takes only a 2xx for success, so it redelivers the event for days, and may disable the endpoint.";

/** What can be asked of a reply. A check that fails is recorded, returns false, and lets the scenario go on. */
export class ReplyCheck {
  readonly #reply: Reply;
  readonly #by: Checking;

  constructor(reply: Reply, by: Checking) {
    this.#reply = reply;
    this.#by = by;
  }

  that(holds: boolean, expected: string, seen: string = summary(this.#reply), extras: Extras = {}): boolean {
    if (holds) return true;
    const reply = this.#reply;
    const { against, code, traits = [], mayRetry, detail, hint, cause } = extras;
    const replies = against ? [against, reply] : [reply];
    const carriers = new Set(replies.flatMap(({ call }) => Object.keys(call.carried) as CarrierName[]));
    this.#by.record({
      type: "expectation",
      code,
      expected: `${reply.label}: ${expected}`,
      seen: hint ? `${seen}. ${hint}` : seen,
      requests: replies.map(({ id }) => id),
      traits: [
        ...traits,
        ...(reply.turn > 0 ? (["used key"] as const) : []),
        ...[...carriers].map((one): Trait => `key in ${one}`),
      ],
      detail,
      ...(cause && { advice: { cause } }),
      mayRetry: mayRetry || isOutage(reply) || reply.status === 401,
    });
    return false;
  }

  matches(pattern: ReplyPattern, extras: Extras = {}): boolean {
    const reply = this.#reply;
    const headers = Object.keys(pattern.headers ?? {}).map(
      (name) => `${name}: ${reply.headers[name.toLowerCase()] ?? "(none)"}`,
    );
    const cause = reply.status >= 400 && hasStatus(reply, pattern) ? OTHER_WORDS : undefined;
    const seen = [summary(reply), ...headers].join("; ");
    return this.that(matches(reply, pattern), describeReply(pattern), seen, { cause, ...extras });
  }

  hasStatusOf(patterns: ReplyPattern[]): boolean {
    const expected = [...new Set(patterns.flatMap(({ status }) => status))].join(" or ");
    return this.that(
      patterns.some((pattern) => hasStatus(this.#reply, pattern)),
      expected,
    );
  }

  /** The call was taken as new. With `earlier`, its reply is not that call's; the count of sends has the last word. */
  isNew(earlier?: Reply, hint?: string): boolean {
    const [reply, { signs, isCounted, record }] = [this.#reply, this.#by];
    const [seen, extras] = [`a replay: ${summary(reply)}`, { against: earlier, hint }];
    if (!this.that(isSuccess(reply), "2xx, as a new send", undefined, extras)) return false;
    if (!this.that(!hasReplayHeader(reply, signs.replayHeader), "a new send", seen, extras)) {
      // The count shows whether the replayed 2xx confirmed an effect that was never made.
      if (earlier) new SendCheck(reply.call, this.#by).sentAlongWith(earlier.call);
      return false;
    }
    if (!earlier) return true;

    const [id, hasSameKey] = [idOf(earlier, signs), earlier.call.key === reply.call.key];
    // An id that follows from the body still shows that two keys got one result.
    const isSame = (!hasSameKey && id !== undefined && idOf(reply, signs) === id) || isKnown(this.#relationTo(earlier));
    if (isSame)
      record({
        type: "lookalike",
        marker: reply.call.marker,
        seen: `"${reply.label}" got the first call's reply, ${summary(reply)}`,
      });
    // An id may be made from the key, or be counted per app, so under one key it tells least.
    if (isCounted || (signs.replayHeader && hasSameKey)) return true;
    if (!isSame) this.#surelyRelated(earlier);
    return this.that(!isSame, "a new send", seen, {
      ...extras,
      mayRetry: earlier.call.fields.app !== reply.call.fields.app,
    });
  }

  /** The call was replayed or refused. Where sends are counted, the count says so, whatever the reply looks like. */
  isNotNew(first: Reply): boolean {
    const [reply, { contract, signs, isCounted }] = [this.#reply, this.#by];
    if (isCounted || saysNotYet(reply, signs, contract, first)) return true;
    const extras = { against: first, traits: this.#laterRepeat() };
    return this.that(this.#surelyRelated(first) !== "new", "no new send", `a new send: ${summary(reply)}`, extras);
  }

  /** The target knew the call for a repeat of the first, however faithful its replay is. */
  isRecognised(first: Reply): boolean {
    const [reply, { contract, isCounted }] = [this.#reply, this.#by];
    const [found, waitMs] = [this.#surelyRelated(first), waitMsOf(contract)];
    const wasReleasedLate =
      isInFlight(reply, contract) &&
      tookMs(reply) >= waitMs * tolerances.earlyShare &&
      first.until > reply.until - Math.min(tolerances.lateMs, waitMs / 4);
    const seen = found === "new" ? `a new send: ${summary(reply)}` : summary(reply);
    const extras = { against: first, mayRetry: wasReleasedLate, traits: this.#laterRepeat() };
    return this.that(found !== "refusal" && (found !== "new" || isCounted), "a replay of the first call", seen, extras);
  }

  /** The reply is what the contract gives a repeat. */
  hasResultOf(first: Reply, detail?: Trait): boolean {
    const traits = this.#relationTo(first) === "new" ? this.#laterRepeat() : [];
    if (!this.#isResultOf(first, { against: first, detail, traits })) return false;
    // An equal reply shows a replay only if a new send would have had another.
    this.#surelyRelated(first);
    return true;
  }

  hasReplayHeader(extras: Extras = {}): boolean {
    const { marker: stated } = this.#by.contract.replay;
    if (!stated) return true;
    const seen = this.#reply.headers[stated.header.toLowerCase()]?.trim();
    return this.that(
      seen === stated.value,
      `${stated.header}: ${stated.value}`,
      `${stated.header}: ${seen ?? "(none)"}`,
      extras,
    );
  }

  /** A replay in every respect. Its details are charged here only if the rules about them hold elsewhere. */
  replays(first: Reply): boolean {
    if (!this.isRecognised(first)) return false;
    this.hasResultOf(first, "repeat's result");
    const found = this.#relationTo(first);
    if (found !== "duplicate")
      this.hasReplayHeader({ detail: "replay header", traits: found === "new" ? this.#laterRepeat() : [] });
    return true;
  }

  #isResultOf(first: Reply, extras: Extras): boolean {
    const [reply, { contract, signs }] = [this.#reply, this.#by];
    const { kind, reply: pattern } = contract.replay;
    if (kind === "ack") {
      if (pattern) return this.matches(pattern, extras);
      return this.that(isAcknowledgement(reply, contract), "2xx", undefined, { ...extras, cause: NOT_ACKNOWLEDGED });
    }
    if (kind === "same") {
      return this.that(
        reply.status === first.status && isDeepStrictEqual(reply.value, first.value),
        summary(first),
        undefined,
        extras,
      );
    }
    const stated = pattern ?? (kind && { status: kind === "current" ? "2xx" : "4xx" });
    if (stated && !this.matches(stated, extras)) return false;
    if (kind === "refusal") return true;

    const [id, found] = [idOf(first, signs), this.#relationTo(first)];
    const isSameResource =
      id === undefined ? wordingOf(reply.text) === wordingOf(first.text) : idOf(reply, signs) === id;
    const terms = `override: { replay: { kind: refusal, reply: { status: ${reply.status} } } }`;
    const hint =
      found === "duplicate" && !kind && !isSuccess(reply)
        ? `If your API refuses repeats on purpose, set \`${terms}\``
        : undefined;
    const isSame = isSuccess(reply) ? isSameResource : found === "replay";
    return this.that(isSame, `the first call's result: ${summary(first)}`, undefined, { ...extras, hint });
  }

  /** A server that forgets a key after one replay fails any later repeat for that reason alone. */
  #laterRepeat(): Trait[] {
    return this.#reply.turn > 1 ? ["later repeat"] : [];
  }

  #relationTo(first: Reply): Relation {
    return relation(first, this.#reply, this.#by.signs, this.#by.contract);
  }

  /** It ends the scenario as untested if neither the reply nor a count can tell. */
  #surelyRelated(first: Reply): Relation {
    const found = this.#relationTo(first);
    if (found === "unclear" && !this.#by.isCounted) throw new Untested(CANNOT_TELL);
    return found;
  }
}
