import { isDeepStrictEqual } from "node:util";
import * as z from "zod";
import { Problem } from "../base/problem.ts";
import { createIdKey } from "./keys.ts";
import { foldText, isErrorValue } from "./spreadsheet.ts";

/** Any further field, such as `iban`, is kept and passed on to the provider. */
export interface Payout {
  /** The payout's reference at the provider. */
  id: string;
  supplier: string;
  invoice: string;
  /** In minor units. */
  amount: number;
  currency: string;
}

export type Fields = Record<string, unknown>;

const LONGEST_KEY = 255;
const QUOTED_CHARACTERS = 80;
const ROUNDED = /^\d+([.,]\d+E\+?|E\+)\d+$/i;

/** A value from a file or a provider, for a message. */
export const quoted = (value: unknown): string => JSON.stringify(String(value).slice(0, QUOTED_CHARACTERS));

/** What makes two payments pay one invoice. Someone who types it again may change its case or its spacing. */
export const invoiceOf = ({ supplier, invoice }: Pick<Payout, "supplier" | "invoice">): string =>
  JSON.stringify([foldText(supplier), foldText(invoice)]);

export function extrasOf({ id, supplier, invoice, amount, currency, ...extras }: Payout): Fields {
  return extras;
}

/** CSV has no types, and many providers store metadata as text, so 7 and "7" are the same. */
export function isSameValue(one: unknown, other: unknown): boolean {
  const plain = (value: unknown): unknown => (typeof value === "object" && value ? value : String(value ?? ""));
  return isDeepStrictEqual(plain(one), plain(other));
}

/** The first field in which two payouts differ. */
export function differenceOf(one: Payout, other: Payout): string | undefined {
  const [these, those] = [one, other].map(
    (payout) => new Map(Object.entries({ ...payout, currency: payout.currency.toUpperCase() })),
  ) as [Map<string, unknown>, Map<string, unknown>];
  return [...these.keys(), ...those.keys()].find((name) => !isSameValue(these.get(name), those.get(name)));
}

/** Returns why `value` shows that a spreadsheet or a CSV export has corrupted `field`, if it does. */
function describeCorruption(field: string, value: unknown): string | undefined {
  if (typeof value === "object" && value) {
    return Object.values(value)
      .map((item) => describeCorruption("", item))
      .find(Boolean);
  }
  if (typeof value !== "string") return undefined;
  if (isErrorValue(value)) return `${quoted(value)} is a spreadsheet error value. Correct the cell`;
  if (field !== "amount" && ROUNDED.test(value))
    return `${quoted(value)} is a number that a spreadsheet has rounded. Format the column as text`;
  // An id or an invoice is only a label, so `="0042"` is harmless there.
  const isLabelLiteral = (field === "id" || field === "invoice") && /^="[^"]+"$/.test(value);
  if (/^=["$(#\w]/.test(value) && !isLabelLiteral) return `${quoted(value)} is a spreadsheet formula. Export its value`;
  if ((field === "supplier" || field === "invoice") && /[\n\r]/.test(value.trim())) {
    return `${quoted(value)} has a line break. Remove it, or the stray quote that causes it`;
  }
  return undefined;
}

/** Returns the first corrupt field of `item` with the cause, as `field: cause`. */
export function findCorruptField(item: unknown): string | undefined {
  for (const [field, value] of Object.entries(typeof item === "object" && item ? item : {})) {
    const cause = describeCorruption(field, value);
    if (cause) return `${field}: ${cause}`;
  }
  return undefined;
}

const digits = z.int().nonnegative().transform(String);
const name = z
  .union([z.string(), digits], { error: ({ input }) => (input === undefined ? "missing" : "expected text") })
  .refine((text) => foldText(text) !== "", "empty");

const notMinorUnits = ({ input }: { input?: unknown }): string =>
  input === undefined
    ? "missing"
    : `${quoted(input)} is not a whole number of minor units above 0. Write digits only, such as 4200 for 42 pounds`;
const amount = z.preprocess(
  (given) => (typeof given === "string" && /^\d{1,15}$/.test(given) ? Number(given) : given),
  z.int({ error: notMinorUnits }).positive({ error: notMinorUnits }),
);

const payoutSchema = z
  .looseObject(
    {
      id: name
        .refine((id) => !/\p{C}|^\s|\s$/u.test(id), {
          error: "it has a hidden character or an outer space",
          abort: true,
        })
        .refine((id) => !/^\d+\.0+$/.test(id), "it is a whole number that was saved with decimals")
        .refine((id) => createIdKey(id).length <= LONGEST_KEY, "too long"),
      supplier: name,
      invoice: name,
      amount,
      currency: z.string("expected a three-letter code").regex(/^[A-Za-z]{3}$/, "expected a three-letter code"),
    },
    "expected an object with id, supplier, invoice, amount and currency",
  )
  .superRefine((payout, context) => {
    const refuse = (field: string, message: string): void =>
      context.addIssue({ code: "custom", path: [field], message });
    if (payout.reference !== undefined && !isSameValue(payout.reference, payout.id)) {
      refuse("reference", "the id is sent under that name. Rename this field");
    }
  });

/** As the journal will give it back, so that every attempt has the same body. */
const asStored = (payout: Payout): Payout =>
  JSON.parse(JSON.stringify(payout, (_, value) => (typeof value === "bigint" ? String(value) : value)));

/** Checks a whole batch before any of it is paid. `where` names the place of an item. One that is listed twice counts once. */
export function checkPayouts(items: unknown[], where: (at: number) => string): Map<string, Placed> {
  const batch = new Map<string, Placed>();
  for (const [at, item] of items.entries()) {
    const corruptField = findCorruptField(item);
    if (corruptField) throw new Problem(`${where(at)}: ${corruptField}. Nothing was paid.`);
    const { data, error } = payoutSchema.safeParse(item);
    if (!data) {
      const [mistake] = error.issues.map(({ path, message }) => [...path, message].join(": "));
      throw new Problem(`${where(at)}: ${mistake}. Nothing was paid.`);
    }
    const [payout, earlier] = [asStored(data), batch.get(data.id)];
    const difference = earlier && differenceOf(earlier.payout, payout);
    if (difference !== undefined) {
      throw new Problem(
        `${where(at)}: the id ${payout.id} is already another payout's, with another ${difference}. Nothing was paid.`,
      );
    }
    if (!earlier) batch.set(payout.id, { payout, place: where(at) });
  }
  return batch;
}

/** A payout, and where in the input it stands. */
export interface Placed {
  payout: Payout;
  place: string;
}
