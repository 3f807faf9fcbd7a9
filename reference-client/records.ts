import * as z from "zod";
import { FOUND } from "./finding.ts";
import type { Payout } from "./payout.ts";

export const FORMAT = 3;

const moment = z.object({ local: z.number(), provider: z.number().optional() });
const payout = z.looseObject({
  id: z.string(),
  supplier: z.string(),
  invoice: z.string(),
  amount: z.number(),
  currency: z.string(),
});

/** Each record holds its whole payout, so a line that is torn or damaged costs nothing but itself. */
const about = z.object({ payout, at: moment });

const event = z.discriminatedUnion("event", [
  about.extend({ event: z.literal("queued"), isAgain: z.boolean().optional() }),
  about.extend({
    event: z.literal("attempt"),
    ticket: z.string(),
    first: moment.optional(),
    /** Absent in format 2, where the key is made from the id. */
    key: z.string().optional(),
    /** How many attempts at this payout its writer knew of when it chose `key`. */
    attemptCount: z.number().optional(),
  }),
  about.extend({ event: z.literal("refused"), reason: z.string(), isDuplicate: z.boolean().optional() }),
  about.extend({
    event: z.literal("held"),
    reason: z.string(),
    waitMs: z.number().optional(),
    isDuplicate: z.boolean().optional(),
  }),
  about.extend({
    event: z.literal("found"),
    state: z.enum(FOUND),
    paymentId: z.string().optional(),
    reason: z.string().optional(),
  }),
  about.extend({ event: z.literal("stopped") }),
  about.extend({ event: z.literal("canceled") }),
  z.object({
    event: z.literal("tied"),
    at: moment,
    account: z.object({ address: z.string(), fingerprint: z.string() }),
  }),
  z.object({ event: z.literal("listed"), at: moment }),
]);

/** A line of format 1 is the whole state of its payout, timed by the local clock. */
const snapshot = z
  .object({
    format: z.literal(1),
    payout,
    queuedAt: z.number(),
    firstAttemptAt: z.number().optional(),
    notBefore: z.number().optional(),
    isPaid: z.boolean().optional(),
    reason: z.string().optional(),
  })
  .transform((line) => ({ ...line, event: "snapshot" as const }));

type Stored<T> = T extends { payout: unknown } ? Omit<T, "payout"> & { payout: Payout } : T;
export type Event = Stored<z.infer<typeof event>>;
export type Snapshot = Stored<z.infer<typeof snapshot>>;

/** Format 3 only adds fields to format 2. Its number keeps out older releases, which would send with other keys. */
export function recordOf(line: { format?: unknown } | undefined): Event | Snapshot | undefined {
  return (line?.format === 2 || line?.format === FORMAT ? event : snapshot).safeParse(line).data;
}
