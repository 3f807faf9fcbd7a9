import * as z from "zod";
import { headerName, headers, object, path, pointer, text } from "./fields.ts";

const status = z.int().min(100).max(599);
const seconds = z.number().positive();
const significance = z.enum(["ignored", "significant"]);
const keyState = z.enum(["free", "stored"]);

function isCharacterClass(characters: string): boolean {
  try {
    return new RegExp(`^[${characters}]+$`).test("abcdef0123456789");
  } catch {
    return false;
  }
}

const reply = z
  .strictObject({
    status: z.union([status, z.array(status).min(1), z.enum(["2xx", "4xx"])]),
    headers: headers.optional().describe("Headers that the reply has, with these values"),
    text: z.string().optional().describe("Found in some string of the reply"),
    body: object.optional().describe("Fields that some object of the reply has"),
  })
  .describe("A reply, matched by status, headers and body together");

const key = z
  .strictObject({
    header: headerName.optional().describe("The header that carries the key"),
    field: z.string().min(1).optional().describe("The body field that carries the key: a name or a JSON pointer"),
    query: z.string().min(1).optional().describe("The query parameter that carries the key"),
    path: z
      .string()
      .regex(/^[\w.-]+$/, "expected a name such as txn, for {{txn}} in the path")
      .optional()
      .describe("The {{name}} in the request's path that carries the key"),
    quoted: z.boolean().optional().describe("The header holds the key in double quotes"),
    format: z.literal("uuid").optional(),
    prefix: z
      .string()
      .regex(/^[\w.:-]{1,8}$/, "expected a short prefix such as evt_")
      .optional()
      .describe("What every key starts with, where keys are a provider's ids"),
    minLength: z.int().min(1).max(1000).optional(),
    maxLength: z.int().min(16, "keys shorter than 16 characters would collide between runs").max(4000).optional(),
    characters: z
      .string()
      .refine(isCharacterClass, "give the inside of a regex class that allows at least a-f and 0-9, as in A-Za-z0-9_-")
      .optional()
      .describe("The inside of a regex class"),
    missing: reply.optional().describe("The key is required, and a call without one gets this"),
    invalid: reply.optional().describe("For a key of the wrong length or characters"),
    notString: reply.optional().describe("For a body key that is not a string"),
    differ: reply.optional().describe("For a call whose two carriers hold different keys"),
  })
  .refine(
    ({ header, field, query, path }) => (header ?? field ?? query ?? path) !== undefined,
    "name a header or a field for the key, or its place in the query or the path",
  )
  .refine(
    ({ header, field, query, path }) => path === undefined || (header ?? field ?? query) === undefined,
    "a key in the path is in every call, so it takes no header, field or query beside it",
  );

/** What an API promises about its keys. Whatever it leaves out is unstated: noted when seen, and never judged. */
export const contractSchema = z.strictObject({
  name: z.string().min(1),
  source: z.string().optional().describe("The text that this contract was checked against, and its version"),
  key,
  scope: z
    .strictObject({
      app: z
        .enum(["separate", "private"])
        .optional()
        .describe("One key on two apps is two sends (separate), or at least never the other's reply (private)"),
      endpoint: z
        .enum(["separate", "private"])
        .optional()
        .describe("One key on two paths or queries is two sends (separate), or at least not a replay (private)"),
    })
    .default({}),
  equality: z
    .strictObject({
      fieldOrder: significance.optional(),
      listOrder: significance.optional(),
      types: significance.optional().describe('1 against "1", and 0 against false'),
      nullAndAbsent: significance.optional(),
      bigIntegers: significance.optional().describe("Two integers past 2^53 that round to one float"),
      numberSpelling: significance.optional().describe("1 against 1.0"),
    })
    .default({}),
  replay: z
    .strictObject({
      kind: z
        .enum(["same", "current", "conflict", "refusal", "ack"])
        .optional()
        .describe(
          "A repeat gets the first reply, the resource as it is now, a conflict that names it, only a refusal, or an acknowledgement that shows nothing, so that only counts judge",
        ),
      reply: reply.optional().describe("What a repeat gets, where the kind is not same"),
      id: pointer.optional().describe("Where a first reply names its resource; found by comparison if left out"),
      marker: z.strictObject({ header: headerName, value: text }).optional(),
    })
    .default({}),
  otherBody: z
    .union([z.literal("replay"), reply])
    .optional()
    .describe("What a used key with another body gets"),
  otherKey: z.literal("may-merge").optional().describe("One body under two keys may be one send"),
  inFlight: z
    .strictObject({
      waitSeconds: seconds.max(120).optional().describe("A repeat waits this long for the first call"),
      reply: reply.describe("What a repeat gets while the first call still runs"),
    })
    .optional(),
  errors: z
    .strictObject({
      refused: keyState.optional().describe("The key of a call that was refused as invalid"),
      failed: keyState.optional().describe("The key of a call whose send failed"),
      unknown: z
        .literal("free")
        .optional()
        .describe("The key of a call that got a 5xx because its send's reply was lost"),
    })
    .default({}),
  retention: z
    .strictObject({
      seconds,
      bound: z.enum(["exact", "at-least"]),
      refusal: z
        .strictObject({ seconds, reply })
        .optional()
        .describe("An expired key gets this reply for this long, before it is free"),
    })
    .optional(),
  rateLimit: z.strictObject({ countsRepeats: z.boolean() }).optional(),
  queued: z
    .strictObject({ reply, stats: path.optional().describe("Where progress is read; {id} is the send's id") })
    .optional()
    .describe("The first reply to a segment or tag send"),
  levels: z
    .record(z.string(), z.enum(["must", "should"]))
    .default({})
    .describe("Levels that differ from the catalogue's, by rule id, by family, or * for all"),
});

export type Contract = z.output<typeof contractSchema>;
export type ReplyPattern = z.output<typeof reply>;
