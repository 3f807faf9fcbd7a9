import type fc from "fast-check";
import type { JsonObject } from "../../base/json.ts";
import { newMarker } from "../../base/random.ts";
import { keyMaker } from "../../spec/keys.ts";
import { type Change, changesTo } from "../bodies/changes.ts";
import { contentFor, type Wanted } from "../bodies/content.ts";
import { listOrders } from "../bodies/orders.ts";
import { paddableIn } from "../bodies/padding.ts";
import { texts } from "../bodies/texts.ts";
import { tolerances } from "../config/tolerances.ts";
import type { Caller } from "../http/caller.ts";
import type { Access, Learnt } from "./access.ts";
import { Call, type CallFields, type Reply } from "./call.ts";
import { ReplyCheck } from "./check.ts";
import type { Checking } from "./checking.ts";
import { TryAgain } from "./endings.ts";
import { type SendFault, sendWithFault } from "./fail-send.ts";
import { forEachGenerated } from "./generate.ts";
import { type Held, sendAndHold } from "./hold.ts";
import type { Plan } from "./plan.ts";
import { type RaceReply, race } from "./race.ts";
import { isSuccess, summary } from "./reply.ts";
import { senderFor } from "./sender.ts";
import { SendCheck, type Sends, sendsFor } from "./sends.ts";
import { type Relation, relation, saysNotYet } from "./signs.ts";
import type { Trial } from "./trial.ts";

export interface Check {
  (reply: Reply): ReplyCheck;
  (call: Call): SendCheck;
}

/** All that a scenario may know and do. Its functions may be taken out of it. */
export interface Stage extends Plan {
  readonly learnt: Readonly<Learnt>;
  /** The config, as far as a scenario needs it. */
  given: {
    apps: number;
    replicas: number[];
    hasCredentials: boolean;
    hasEffects: boolean;
    maxDeliveries: number;
    seed: number;
  };
  /** A second try of a scenario that holds a call runs with no other beside it. */
  isSecondTry: boolean;
  /** A call is held at a connection that all calls share, so others wait through no fault of the target. */
  isHoldShared: boolean;

  newKey(length?: number): string;
  /** A call with a new key and a new marker, in a carrier that works, unless told otherwise. */
  newCall(options?: Wanted & Partial<CallFields>): Call;
  /** Sends a first call that the scenario builds on. If that is refused, there is nothing to judge. */
  begin(call: Call, label?: string): Promise<Reply>;
  /** Sends a call, and resolves once its send has reached the sink and is held there. */
  hold(call: Call): Promise<Held>;
  /** Sends a call whose send the sink fails, by default with a refusal. */
  failSend(call: Call, fault?: SendFault): Promise<Reply | undefined>;
  /** Sends calls of one app so that they arrive together. */
  race(calls: Call[]): Promise<RaceReply[]>;
  /** The stages of the operations that one key is also sent to. Their calls are part of this scenario. */
  others(): Stage[];
  /** Has an app log in again, and says whether its credentials then differ from those that this reply's call had. */
  logInAgain(since: Reply): Promise<boolean>;
  pause(ms: number): Promise<void>;
  sends: Sends;
  /** A repeat of a held call has been seen to wait for it, in any operation. */
  keepsRepeatsWaiting(): boolean;
  /** How hard the target may be pressed just now. */
  load(): { spareCalls: number; concurrency: number; hasRoom: boolean; sheds: boolean };

  /** The smallest changes to a call's body, and the other orders of its lists. */
  changesTo(call: Call): fc.Arbitrary<Change>[];
  listOrdersOf(call: Call): fc.Arbitrary<Change>[];
  /** The pointers of the texts in a call's body that may be made very long. */
  paddableIn(call: Call): string[];
  /** The config gives the first app's calls this header, which is named in lower case. */
  setsHeader(name: string): boolean;
  hasSecret(text: string): boolean;

  relation(first: Reply, reply: Reply): Relation;
  /** The reply may only mean that the key's first call has not quite ended. */
  saysNotYet(reply: Reply): boolean;
  check: Check;
  forEach<T>(generators: fc.Arbitrary<T>[], test: (value: T, check: Check) => Promise<void>): Promise<void>;
  hasFindings(): boolean;
  /** Records something that bears on what the verdict means, such as what a pass rests on. */
  note(text: string): void;
  /** Records what the target does where the contract is silent. The terminal shows it only under --verbose. */
  remark(text: string): void;
  /** Records a part of the contract that the target was seen to follow. */
  saw(terms: JsonObject): void;
}

function checkFor(access: Access, record: Checking["record"]): Check {
  return ((subject: Reply | Call) => {
    const by = {
      contract: access.settings.contract,
      signs: access.learnt.signs,
      isCounted: access.count !== undefined,
      record,
    };
    return subject instanceof Call ? new SendCheck(subject, by) : new ReplyCheck(subject, by);
  }) as Check;
}

export function stageFor(plan: Plan, access: Access, trial: Trial, isSecondTry: boolean = false): Stage {
  const { settings, link, seed, urls } = access;
  const { contract, config, apps, secrets } = settings;
  const [sender, newKey, { pacer }] = [senderFor(access, trial), keyMaker(contract), link.callers[0]];
  const text = texts.at(seed % texts.length) as string;
  const shrinking = {
    seed,
    tries: tolerances.shrinks * (plan.thorough ? 10 : 1),
    hasSpare: () => pacer.left >= tolerances.shrinks,
  };

  return {
    ...plan,
    ...(access.learnt.isUnique && { operation: { ...plan.operation, unique: true } }),
    ...(access.stepHolder?.isShared && { holdMs: tolerances.dwellMs, longHoldMs: tolerances.dwellMs }),
    has: (need) => (need === "count" ? access.count !== undefined : plan.has(need)),
    get learnt() {
      return access.learnt;
    },
    given: {
      apps: link.callers.length,
      replicas: [...urls.keys()],
      hasCredentials: apps[0].credentials.length > 0,
      hasEffects: access.isCountedByEffects,
      maxDeliveries: config.maxDeliveries ?? 1,
      seed,
    },
    isSecondTry,
    isHoldShared: access.stepHolder?.isShared ?? false,
    newKey,
    newCall({ detailed, invalid, form, isOtherPath, ...fields } = {}) {
      const { app = 0, marker = newMarker() } = fields;
      const content = contentFor(settings, { app, marker, text }, { detailed, invalid, form, isOtherPath });
      return new Call(
        { ...content, marker, app, key: newKey(), via: access.learnt.carriers.slice(0, 1), replica: 0, ...fields },
        sender,
      );
    },
    async begin(call, label) {
      const reply = await call.send(label);
      if (!isSuccess(reply)) throw new TryAgain(`The ${reply.label} was refused: ${summary(reply)}`);
      return reply;
    },
    hold: (call) => sendAndHold(access, trial, call, isSecondTry),
    failSend: (call, fault = "refusal") => sendWithFault(access.sink, trial, call, fault),
    race: (calls) => race(link, calls as [Call, ...Call[]]),
    others: () =>
      (access.others ?? []).map((other) => stageFor(other.plan, { ...other.access, history: access.history }, trial)),
    logInAgain: ({ call, session }) => (link.callers[call.fields.app] as Caller).replace(session, urls[0]),
    pause: trial.pause,
    sends: sendsFor(access),
    keepsRepeatsWaiting: () => link.keepsRepeatsWaiting,
    load: () => ({
      spareCalls: pacer.left,
      concurrency: pacer.concurrency,
      hasRoom: link.keepsAlive,
      sheds: link.overloads.size > 0,
    }),
    changesTo: ({ body, marker }) => changesTo(settings, body, marker, plan.thorough),
    listOrdersOf: ({ body, marker }) => listOrders(settings, body, marker),
    paddableIn: ({ body, marker }) => paddableIn(settings, body, marker),
    setsHeader: (name) => name in apps[0].headers,
    hasSecret: (one) => secrets.hide(one) !== one,
    relation: (first, reply) => relation(first, reply, access.learnt.signs, contract),
    saysNotYet: (reply) => saysNotYet(reply, access.learnt.signs, contract),
    check: checkFor(access, (event) => trial.record(event)),
    forEach: (generators, test) =>
      forEachGenerated(trial, shrinking, generators, (value, record) => test(value, checkFor(access, record))),
    hasFindings: trial.hasFindings,
    note: (noted) => trial.record({ type: "note", text: noted }),
    remark: (noted) => trial.record({ type: "note", text: noted, isMinor: true }),
    saw: (terms) => trial.record({ type: "terms", terms }),
  };
}
