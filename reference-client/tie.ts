import { Problem, reasonOf } from "../base/problem.ts";
import { type Entry, wasTaken } from "./books.ts";
import type { Context } from "./context.ts";
import { judge, MISSING, mismatchOf } from "./finding.ts";
import type { Account, Payment } from "./provider.ts";

const isSame = (one: Account | undefined, other: Account): boolean =>
  one?.address === other.address && one.fingerprint === other.fingerprint;

export const isTied = ({ provider: { tiedTo }, journal }: Context): boolean =>
  !tiedTo || isSame(journal.books.account, tiedTo);

function describeChange(before: Account | undefined, { address }: Account): string {
  if (!before) return "The journal does not name its provider";
  if (before.address === address) return `The journal was made with another API key for ${address}`;
  return `The journal was made against ${before.address}, not ${address}`;
}

async function paymentsOf({ provider }: Context, entries: Entry[]): Promise<Map<string, Payment[]>> {
  const byReference = new Map(entries.map(({ payout }) => [payout.id, [] as Payment[]]));
  for await (const payment of provider.list()) byReference.get(payment.reference)?.push(payment);
  return byReference;
}

/** Another address or key may be the same account. Its payments prove it: no other account has them all. */
async function checkMove(context: Context, account: Account, used: Entry[], isSameProvider: boolean): Promise<void> {
  const { journal, clock } = context;
  const change = describeChange(journal.books.account, account);
  const listed = await paymentsOf(context, used).catch((error) => {
    throw new Problem(`${change}, and this provider's list could not be read: ${reasonOf(error)}. Nothing was paid.`);
  });
  const isThere = ({ payout, paymentId }: Entry): boolean =>
    (listed.get(payout.id) ?? []).some((one) => !mismatchOf(payout, one) && (paymentId ?? one.id) === one.id);

  const absent = used.find((entry) => wasTaken(entry) && !isThere(entry));
  const isUnproven = journal.books.account !== undefined && !used.some(isThere);
  if ((absent || isUnproven) && !isSameProvider) {
    const doubt = absent
      ? `this provider does not have its payment of ${absent.payout.id}`
      : "it holds no payment by which to recognise this provider";
    throw new Problem(
      `${change}, and ${doubt}. Give each provider and account a state folder of its own. If this is the same account, pass --same-provider once. Nothing was paid.`,
    );
  }

  // From here on the journal is believed, so it must first say what this provider says.
  const corrections = used.filter(wasTaken).flatMap(({ payout, state }) => {
    const finding = judge(payout, listed.get(payout.id) ?? []) ?? MISSING;
    return finding.state === state ? [] : journal.save({ event: "found", payout, at: clock.now(), ...finding });
  });
  await Promise.all(corrections);
}

/** A journal's "paid" and its keys mean nothing to another provider, so it works only with the one that it is tied to. */
export async function tie(context: Context, isSameProvider: boolean): Promise<void> {
  const { provider, journal, clock } = context;
  const account = provider.tiedTo;
  if (!account || isTied(context)) return;

  // While nothing has reached a provider, a mistyped URL or key can simply be put right.
  const used = [...journal.books.entries.values()].filter(
    (entry) => wasTaken(entry) || (entry.firstAttempt && entry.state !== "canceled"),
  );
  if (used.length > 0) await checkMove(context, account, used, isSameProvider);
  await journal.save({ event: "tied", at: clock.now(), account });
}
