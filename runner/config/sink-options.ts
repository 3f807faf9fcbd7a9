import * as z from "zod";
import { positive } from "./positive.ts";

/** The downstream's idempotency terms. They are keys of the config's `sink`, and the options of `new Sink()`. */
export const sinkOptionsSchema = z.strictObject({
  refusalStatus: positive
    .pipe(z.int().min(400).max(599))
    .optional()
    .describe("The status by which the downstream promises that it did nothing; 429 by default"),
  retentionSeconds: positive.optional().describe("How long the downstream keeps a forwarded key; 24 hours by default"),
  otherBody: z
    .enum(["refuse", "replay"])
    .optional()
    .describe("What another request under a used forwarded key gets: 400 (the default), or the first response"),
});

export type SinkOptions = z.input<typeof sinkOptionsSchema>;
export type SinkTerms = Required<z.output<typeof sinkOptionsSchema>>;

export const DEFAULT_SINK_TERMS: SinkTerms = { refusalStatus: 429, retentionSeconds: 86_400, otherBody: "refuse" };

/** Returns `base`, with each term that `options` states in place of its own. */
export function mergeSinkTerms(base: SinkTerms, options: Partial<SinkTerms>): SinkTerms {
  return {
    refusalStatus: options.refusalStatus ?? base.refusalStatus,
    retentionSeconds: options.retentionSeconds ?? base.retentionSeconds,
    otherBody: options.otherBody ?? base.otherBody,
  };
}
