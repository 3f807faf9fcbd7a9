import type { Contract } from "../../spec/contract.ts";
import type { Trait } from "../../spec/rules/rule.ts";
import { type ExpectationEvent, only, type SendsEvent } from "../history/events.ts";
import { evidenceIn } from "../history/trials.ts";
import { Counts } from "./counts.ts";
import { findMissingEffects } from "./missing-effects.ts";
import type { Exchanged, RunRecord, TrialRecord } from "./record.ts";
import { type Attempt, repeatedAmong, type SecondSend, secondSends } from "./second-sends.ts";

/** What a trial did wrong, before it is charged to a rule. */
export type Found = Pick<ExpectationEvent, "code" | "expected" | "seen" | "requests" | "traits" | "detail" | "advice">;

type CountFinding = Pick<Found, "code" | "expected" | "seen">;
type Counted = Exchanged & Attempt;

const times = (sends: number): string => ["nothing", "once", "twice"][sends] ?? `${sends} times`;
const deliveries = (count: number): string => `${count} ${count === 1 ? "delivery" : "deliveries"}`;
const carriersOf = (requests: Exchanged[]): Trait[] => [
  ...new Set(requests.flatMap(({ carriers }) => carriers.map((carrier): Trait => `key in ${carrier}`))),
];
const lifetimeOf = ({ retention }: Contract): number => retention?.seconds ?? Number.POSITIVE_INFINITY;

function attemptsIn({ requests, trials }: RunRecord): Counted[] {
  return [...requests.values()].flatMap((one) => {
    const { shape, trial, at, until, ahead } = one;
    if (shape === undefined || !trials.get(trial)?.isCounted) return [];
    return [{ ...one, shape, firstSecond: at / 1000 + ahead, lastSecond: until / 1000 + ahead }];
  });
}

/** Every marker whose count the verdict depends on. */
export function markersToCount(record: RunRecord, contract: Contract): string[] {
  const repeated = repeatedAmong(attemptsIn(record), lifetimeOf(contract)).flat(2);
  const all = [...only("control", record.events), ...only("expected-sends", record.events), ...repeated];
  return [...new Set(all.map(({ marker }) => marker))];
}

/** What the counts of sends say against each trial. */
export class SendFindings {
  readonly #record: RunRecord;
  readonly #counts: Counts;
  readonly #secondSends: SecondSend<Counted>[];
  readonly #doubled: Set<string>;
  /** Sends that were due may have been lost with the target, so then only a send too many counts. */
  readonly #wasTargetLost: boolean;

  constructor(record: RunRecord, contract: Contract) {
    this.#record = record;
    this.#counts = new Counts(record);
    this.#secondSends = secondSends(attemptsIn(record), lifetimeOf(contract), this.#counts);
    this.#doubled = new Set(this.#secondSends.flatMap(({ attempts }) => attempts.map(({ marker }) => marker)));
    this.#wasTargetLost = only("loss", record.events).length > 0;
  }

  /** The second sends under one key that a trial's requests were the last to have a part in. */
  secondSendsOf({ trial }: TrialRecord): Found[] {
    const countOf = this.#counts.deliveries;
    return this.#secondSends
      .filter(({ attempts }) => attempts.at(-1)?.trial === trial)
      .map(({ attempts, deliveries: count, allowed }) => {
        const sent = [...new Set(attempts.map(({ marker }) => marker))].filter((marker) => countOf(marker) > 0);
        const what = sent.every((marker) => countOf(marker) <= allowed)
          ? "Another body was sent"
          : "The call was sent again";
        return {
          code: "duplicate-effect",
          expected: "sends once under one key",
          seen: `${what} under a used key (${deliveries(count)} of marker ${sent.join(" and ")}, expected ${allowed}).`,
          requests: attempts.map(({ id }) => id),
          traits: ["second send", "used key", ...carriersOf(attempts)],
        };
      });
  }

  /** The counts that a trial expected, and did not get. */
  wrongCountsOf(trial: TrialRecord): Found[] {
    const evidence = evidenceIn(trial.events);
    // A send that is missing after a wrong reply only repeats that finding.
    const looksForMissing = !this.#wasTargetLost && only("expectation", evidence).every(({ detail }) => detail);
    return only("expected-sends", evidence).flatMap((expected) => {
      const { marker } = expected;
      const lookalike = only("lookalike", evidence).findLast((one) => one.marker === marker)?.seen;
      const wrong = this.#tooMany(expected) ?? (looksForMissing ? this.#tooFew(expected, lookalike) : undefined);
      if (!wrong) return [];
      const requests = [...this.#record.requests.values()].filter(
        (one) => one.trial === trial.trial && one.marker === marker,
      );
      return [{ ...wrong, requests: requests.map(({ id }) => id), traits: carriersOf(requests) }];
    });
  }

  /** Returns a finding for each effect of `trial` that a 2xx confirmed and that was never made. */
  findLostSends(trial: TrialRecord): Found[] {
    if (this.#wasTargetLost) return [];
    return findMissingEffects(this.#record, trial, this.#counts).map(({ expected, requests }) => ({
      ...this.#describeMissing(expected, undefined),
      requests: requests.map(({ id }) => id),
      traits: ["lost send", ...carriersOf(requests)],
    }));
  }

  #figures({ marker }: SendsEvent, wanted: number | string): string {
    return `(${deliveries(this.#counts.deliveries(marker))} of marker ${marker}, expected ${wanted}).`;
  }

  #tooMany(expected: SendsEvent): CountFinding | undefined {
    const { marker, most, maxDeliveries } = expected;
    const bound = this.#counts.most(expected);
    if (this.#counts.deliveries(marker) <= bound || this.#doubled.has(marker)) return undefined;
    const what = most.length === 0 ? "The refused call was sent anyway" : "The call was sent too often";
    const wanted = maxDeliveries ? `at most ${bound}; see \`maxDeliveries\`` : bound;
    return {
      code: most.length > 0 ? "duplicate-effect" : undefined,
      expected: `sends ${times(most.length)}`,
      seen: `${what} ${this.#figures(expected, wanted)}`,
    };
  }

  #tooFew(expected: SendsEvent, lookalike: string | undefined): CountFinding | undefined {
    const { least } = expected;
    // Where a path's sends cannot be counted, or only its first can, its replies are all that there is to go by.
    const isUncounted =
      lookalike !== undefined &&
      (least.some((shape) => this.#counts.unit(shape) === 0) || (this.#record.isCountSaturated && least.length > 1));
    return this.#counts.isShort(expected) || isUncounted ? this.#describeMissing(expected, lookalike) : undefined;
  }

  #describeMissing(expected: SendsEvent, lookalike: string | undefined): CountFinding {
    const { marker, least } = expected;
    const what = this.#record.tally.deliveries(marker).some(({ outcome }) => outcome === "repeat")
      ? "A call was forwarded with the key of an earlier one, so the downstream would drop it"
      : `${lookalike ?? "A call was answered as done"}, and was never sent`;
    return {
      code: "missing-effect",
      expected: `sends ${times(least.length)}`,
      seen: `${what} ${this.#figures(expected, this.#counts.least(expected))}`,
    };
  }
}
