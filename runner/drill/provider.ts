import { STATUS_CODES } from "node:http";
import type { Json } from "../../base/json.ts";
import { parseJson } from "../../base/json-text.ts";
import { randomWord } from "../../base/random.ts";
import { tolerances } from "../config/tolerances.ts";
import { Bank } from "./bank.ts";
import type { LookupCall, PayCall, ProviderModule, ProviderReply, Transfer } from "./formats/format.ts";
import { payouts } from "./formats/payouts.ts";
import { type Handling, SERVED } from "./handling.ts";
import { RequestHolds } from "./holds.ts";
import { Instructions, type Payout } from "./instructions.ts";

export * from "./handling.ts";
export type { Payout };

export interface Inbound {
  method: string;
  url: string;
  headers: Record<string, string | undefined>;
  text: string;
}

export interface Answer {
  status: number;
  headers: Record<string, string>;
  body: string;
}

/** One line of the request log. */
export interface Logged {
  /** An `other` request was answered by the provider's module alone, and an `unrouted` one by a 404. */
  kind: "attempt" | "lookup" | "other" | "unrouted";
  request: Inbound;
  /** The drill's payout that it is about, if any. */
  payout?: Payout;
  transfer?: Transfer;
  /** Neither its reference nor its invoice is that of a payout. */
  isStray?: boolean;
  key?: string;
  body?: Json;
  /** Counts the client's steps, from 1. */
  step: number;
  /** By the drill's clock, in milliseconds since 1970. */
  at: number;
  until: number;
  handling: Handling;
  /** Absent if the client got none of it. */
  answer?: Answer;
  isPayment: boolean;
  /** It was refused because its key had been used with another body. */
  isClash?: boolean;
}

/** A body without its spelling: the order of its fields and its white space. */
const meaningOf = (text: string): Json =>
  parseJson(text) ?? [...new URLSearchParams(text)].sort(([a], [b]) => a.localeCompare(b));

/** The provider as a drill steers it. Its log is the ledger too: the requests that moved money are marked. */
export class Provider {
  readonly apiKey = `sk_drill_${randomWord(24)}`;
  readonly format: ProviderModule;
  readonly log: Logged[] = [];
  readonly holds = new RequestHolds();
  /** `nth` counts a payout's attempts, from 0. */
  onPayout: (payout: Payout, nth: number) => Handling = () => SERVED;
  /** `payout` is absent for a list, or for a reference that is not the drill's. */
  onLookup: (payout: Payout | undefined) => Handling = () => SERVED;
  /** The client's step that is running now. */
  client = { step: 0, timeoutMs: 0, holdLimitMs: 0, kill: async (): Promise<void> => {} };
  /** What the provider's module threw, if it did. */
  defect: unknown;
  /** How far the clock has jumped since the drill began. */
  jumpedSeconds = 0;
  /** How far the clock was ahead when the drill began. */
  readonly #startSeconds: number;
  readonly #bank: Bank;
  readonly #instructions = new Instructions();
  readonly #attempts = new Map<Payout, Logged[]>();

  constructor(format: ProviderModule = payouts, startSeconds: number = 0) {
    this.format = format;
    this.#startSeconds = startSeconds;
    this.#bank = new Bank(format.keyLifetimeSeconds, this.now);
  }

  readonly now = (): number => Date.now() + this.aheadSeconds * 1000;

  get aheadSeconds(): number {
    return this.#startSeconds + this.jumpedSeconds;
  }

  /** The payouts that the client was told to make. */
  get expected(): Payout[] {
    return this.#instructions.all;
  }

  /** Sets the clock to this long after the drill's start, plus the real time that has passed. */
  jumpTo(seconds: number): void {
    this.jumpedSeconds = Math.round(seconds);
  }

  expect(payout: Payout): void {
    this.#instructions.add(payout);
    this.#attempts.set(payout, []);
  }

  /** Puts a payment in the list that the client did not make. */
  readonly pay = ({ id, ...transfer }: Payout): void => void this.#bank.pay({ ...transfer, reference: id });

  attempts(payout: Payout): Logged[] {
    return this.#attempts.get(payout) ?? [];
  }

  /** Takes a request as the drill says, and returns its line of the log. `closed` resolves when the client disconnects. */
  async handle(request: Inbound, closed: Promise<void>): Promise<Logged> {
    const { step, timeoutMs, holdLimitMs, kill } = this.client;
    const at = this.now();
    const logged: Logged = { kind: "other", request, step, at, until: at, handling: SERVED, isPayment: false };
    this.log.push(logged);
    const reply = await this.#replyTo(logged);
    const { gets } = logged.handling;
    if (logged.payout) this.holds.release(logged.payout);
    if (gets === "silence") {
      // After one hold has expired the drill cannot pass, so later holds are short.
      const shortLimitMs = timeoutMs + tolerances.silenceMs;
      const limitMs = this.holds.expiredAfterMs === undefined ? Math.max(holdLimitMs, shortLimitMs) : shortLimitMs;
      await this.holds.hold(logged.payout, closed, limitMs);
    }
    if (gets === "killed") await kill();
    logged.until = this.now();
    if (typeof gets === "object") logged.answer = this.#failure(gets);
    else if (reply && (gets === undefined || gets === "cut")) logged.answer = this.#answer(reply);
    return logged;
  }

  async #replyTo(logged: Logged): Promise<ProviderReply | undefined> {
    const { method, url, headers, text: body } = logged.request;
    const [path = "", query] = url.split(/\?(.*)/s);
    const call = this.format.read({
      method,
      path,
      query: new URLSearchParams(query),
      headers,
      body,
      apiKey: this.apiKey,
    });
    if (!call) {
      logged.kind = "unrouted";
      return this.format.error(404, `There is no ${method} ${path}.`);
    }
    if ("pay" in call) return this.#pay(call, logged);
    return "lookup" in call ? this.#lookUp(call, logged) : call;
  }

  async #pay(call: PayCall, logged: Logged): Promise<ProviderReply | undefined> {
    const { payout, isStray } = this.#instructions.paidBy(call.pay);
    const body = meaningOf(logged.request.text);
    Object.assign(logged, { kind: "attempt", payout, isStray, transfer: call.pay, key: call.key, body });
    if (payout) {
      logged.handling = this.onPayout(payout, this.attempts(payout).length);
      this.attempts(payout).push(logged);
    }
    await logged.handling.after;
    if (!logged.handling.isServed) return undefined;
    const paid = this.#bank.payOnce(call, body);
    logged.isPayment = paid.kind === "new";
    logged.isClash = paid.kind === "other body";
    if (paid.kind !== "other body") return call.paid(paid.payment, paid.kind === "replay");
    return this.format.otherBody ?? this.format.error(422, "This key was used with another body.");
  }

  async #lookUp(call: LookupCall, logged: Logged): Promise<ProviderReply> {
    const payout = this.#instructions.soughtBy(call.lookup);
    const handling = this.onLookup(payout);
    const { gets } = handling;
    // Where "no such payment" is a 404, a fault that is a 404 would be a lie that no client could see through.
    const isLie = typeof gets === "object" && gets.status === 404 && call.found([]).status === 404;
    Object.assign(logged, {
      kind: "lookup",
      payout,
      handling: isLie ? { ...handling, gets: { status: 400 } } : handling,
    });
    await handling.after;
    return call.found(this.#bank.find(call.lookup));
  }

  #failure({ status, retryAfter }: { status: number; retryAfter?: number }): Answer {
    const reason = `${status} ${STATUS_CODES[status]}`;
    // These come from a gateway, which knows nothing of the provider's error shape.
    const reply: ProviderReply =
      status === 502 || status === 504
        ? { status, headers: { "content-type": "text/html" }, body: `<html><body><h1>${reason}</h1></body></html>` }
        : this.format.error(status, "The provider could not handle this request.");
    return this.#answer({
      ...reply,
      headers: { ...reply.headers, ...(retryAfter && { "retry-after": `${retryAfter}` }) },
    });
  }

  #answer({ status, headers = {}, body = "" }: ProviderReply): Answer {
    const own = Object.fromEntries(Object.entries(headers).map(([name, value]) => [name.toLowerCase(), value]));
    return {
      status,
      headers: { "content-type": "application/json", ...own, date: new Date(this.now()).toUTCString() },
      body: typeof body === "string" ? body : JSON.stringify(body),
    };
  }
}

/** The first few routes that the client called and the provider does not have, in words. */
export function unroutedIn(log: Logged[]): string {
  const used = log.flatMap(({ kind, request }) =>
    kind === "unrouted" ? [`${request.method} ${request.url.replace(/\?.*/s, "")}`] : [],
  );
  return [...new Set(used)].slice(0, 3).join(" and ");
}
