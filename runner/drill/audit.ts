import type { Trait } from "../../spec/rules/rule.ts";
import type { Harm } from "../history/events.ts";
import { endingOf } from "./handling.ts";
import { differencesOf, paymentsOf } from "./ledger.ts";
import type { Logged, Payout, Provider } from "./provider.ts";

/** Why a check failed, as far as the provider's log shows. What it leaves out is taken from the rule. */
export interface Diagnosis {
  traits?: Trait[];
  cause?: string;
  cost?: string;
  harm?: Harm;
  /** The requests that were wrong. */
  blamed?: Logged[];
  /** A correct client whose clock did not move could do this too. */
  restsOnClock?: boolean;
}

export interface Fault extends Diagnosis {
  expected: string;
  seen: string;
  about: Payout[];
}

const PAID_TWICE = "A supplier is paid twice.";
const NEVER_PAID = "A supplier is never paid.";
const STRAY: Diagnosis = {
  traits: ["stray payment"],
  cost: "Money goes out that no instruction asked for, and that no reconciliation by invoice will find.",
};

const listed = (words: string[], most: number): string =>
  `${words.slice(0, most).join(", ")}${words.length > most ? ", …" : ""}`;
const some = (payouts: Payout[]): string =>
  `${payouts.length} (${listed(
    payouts.map(({ id }) => id),
    3,
  )})`;

/** What the client got for these requests, as in "502, reply cut off". */
export const endingsOf = (requests: (Logged | undefined)[]): string =>
  listed([...new Set(requests.flatMap((one) => (one ? (endingOf(one.handling) ?? `${one.answer?.status}`) : [])))], 8);

function groupsOf<Name>(payouts: Payout[], nameOf: (payout: Payout) => Name): [Name, Payout[]][] {
  const names = payouts.map(nameOf);
  return [...new Set(names)].map((name) => [name, payouts.filter((_, at) => names[at] === name)]);
}

type Repeat = "stray" | "found" | "expired" | "no key" | "another key";

function repeatOf(provider: Provider, payout: Payout): Repeat {
  const [first, second] = paymentsOf(provider, payout) as [Logged, Logged];
  if (first.isStray || second.isStray) return "stray";
  if (second.at - first.at < provider.format.keyLifetimeSeconds * 1000) {
    return first.key && second.key ? "another key" : "no key";
  }
  const isAsked = ({ kind, payout: about, step, at, handling }: Logged): boolean =>
    kind === "lookup" && about === payout && step === second.step && at <= second.at && !handling.gets;
  return provider.log.some(isAsked) ? "found" : "expired";
}

/** The attempt that the client had last heard of when it paid again. */
function beforeRepeat(provider: Provider, payout: Payout): Logged | undefined {
  const attempts = provider.attempts(payout);
  return attempts[attempts.indexOf(paymentsOf(provider, payout)[1] as Logged) - 1];
}

/** What a drill knows of a second payment that its log does not show. */
export interface Hints {
  expired?: Diagnosis;
  anotherKey?: Diagnosis;
}

const REPEATS: Record<Repeat, Diagnosis & { how: string }> = {
  stray: {
    ...STRAY,
    how: "under a reference of the client's own making",
    cause: "A payout is issued again under a new reference. Keep its id and its key for every attempt.",
  },
  found: {
    how: "after the key had expired, though a lookup had been answered",
    traits: ["expired key"],
    cause: "The client looks the payout up, and still posts it: a filter hides the payment, or the answer is misread.",
    restsOnClock: true,
  },
  expired: { how: "after the key had expired", traits: ["expired key"], restsOnClock: true },
  "no key": {
    how: "by an attempt with no key",
    traits: ["wrong key"],
    cost: PAID_TWICE,
    cause: "An attempt was sent with no idempotency key. Send the payout's key with every one.",
  },
  "another key": {
    how: "under another key",
    traits: ["wrong key"],
    cost: PAID_TWICE,
    cause: "A payout whose outcome was unknown was sent again under a new key, as if it had failed. Keep its key.",
  },
};

export function paidTwice(provider: Provider, hints: Hints = {}): Fault[] {
  const twice = provider.expected.filter((payout) => paymentsOf(provider, payout).length > 1);
  return groupsOf(twice, (payout) => repeatOf(provider, payout)).map(([repeat, about]) => {
    const { how, ...diagnosis } = REPEATS[repeat];
    const hint = repeat === "expired" ? hints.expired : repeat === "another key" ? hints.anotherKey : undefined;
    const before = endingsOf(about.map((payout) => beforeRepeat(provider, payout)));
    return {
      ...diagnosis,
      ...hint,
      harm: "extra send",
      blamed: about.flatMap((payout) => paymentsOf(provider, payout).slice(1)),
      expected: "no payout is paid twice",
      seen: `paid twice: ${some(about)}, ${how}. The attempt before got: ${before}`,
      about,
    };
  });
}

const UNPAID = {
  clash: {
    traits: ["wrong key"],
    cause: "The provider refused its key, which had been used with another body.",
  },
  untried: {
    traits: ["unpaid"],
    cause: "The payout was never posted: it is lost from the batch, or marked as done before its first attempt.",
  },
  "given up": {
    traits: ["unpaid"],
    cause:
      "After an attempt that paid nothing, the payout was not posted again: it is taken for paid, or the replay passes it over.",
  },
} satisfies Record<string, Diagnosis>;

export function neverPaid(provider: Provider, lastWords: string): Fault[] {
  const unpaid = provider.expected.filter((payout) => paymentsOf(provider, payout).length === 0);
  const last = (payout: Payout): Logged | undefined => provider.attempts(payout).at(-1);
  const whyOf = (payout: Payout): keyof typeof UNPAID =>
    last(payout)?.isClash ? "clash" : last(payout) ? "given up" : "untried";
  // A payment that names no payout may have been meant for any of these.
  const hasStrays = provider.log.some(({ isPayment, payout }) => isPayment && !payout);
  return groupsOf(unpaid, whyOf).map(([why, about]) => ({
    ...UNPAID[why],
    ...(hasStrays && { traits: STRAY.traits }),
    cost: NEVER_PAID,
    harm: "lost send",
    blamed: about.flatMap((payout) => last(payout) ?? []),
    restsOnClock: provider.jumpedSeconds > 0 && why !== "clash",
    expected: "every payout is paid",
    seen: `never paid: ${some(about)}.${why === "untried" ? "" : ` The last attempt got: ${endingsOf(about.map(last))}.`} ${lastWords}`,
    about,
  }));
}

/** The payments that no instruction accounts for. */
export function unaccounted({ log }: Provider): Fault[] {
  const payments = log.filter(({ isPayment }) => isPayment);
  const strays = payments.filter(({ isStray }) => isStray);
  const altered = payments.filter((one) => !one.isStray && differencesOf(one).length > 0);
  const payoutsOf = (found: Logged[]): Payout[] => found.flatMap(({ payout }) => payout ?? []);
  const faults: Fault[] = [];
  if (strays[0]) {
    faults.push({
      ...STRAY,
      expected: "every payment has the reference or the invoice of a payout",
      seen: `payments that match no instruction: ${strays.length}, such as ${strays[0].request.text}`,
      cause:
        "A payout is sent under a reference that is not its id, and without its invoice, as when it is issued anew.",
      about: payoutsOf(strays),
      blamed: strays,
    });
  }
  if (altered[0]) {
    const fields = [...new Set(altered.flatMap(differencesOf).map(({ field }) => field))].join(" and ");
    const example = differencesOf(altered[0]).map(({ field, paid, owed }) => `${field} ${paid} for ${owed}`);
    faults.push({
      traits: STRAY.traits,
      expected: "every payment has its payout's supplier, amount and currency",
      seen: `paid otherwise: ${some(payoutsOf(altered))}. The first had ${example.join(", ")}`,
      cost: "The wrong supplier, or the wrong sum, is paid.",
      cause: `The request's ${fields} is not taken from the payout as it was given.`,
      about: payoutsOf(altered),
      blamed: altered,
    });
  }
  return faults;
}
