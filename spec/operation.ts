import * as z from "zod";
import { body, headerName, headers, inAnyCase, object, path, pointer, text } from "./fields.ts";
import { SCHEME_NAMES } from "./schemes.ts";

/** How a body is written. */
const media = {
  encoding: inAnyCase(["json", "form", "multipart", "xml"])
    .optional()
    .describe("json, unless contentType implies another"),
  contentType: z.string().min(1).optional().describe("The media type, such as application/vnd.api+json"),
  lists: inAnyCase(["indices", "repeat", "brackets", "comma"])
    .optional()
    .describe("How a form writes a list: tags[0]=a (the default), tags=a&tags=b, tags[]=a, or tags=a,b"),
};

export type Media = z.output<z.ZodObject<typeof media>>;
export type Encoding = NonNullable<Media["encoding"]>;

/** A media type implies an encoding, where none is stated. */
export function encodingOf({ encoding, contentType = "" }: Media): Encoding {
  if (encoding) return encoding;
  if (/^\s*multipart\//i.test(contentType)) return "multipart";
  if (/^[^;]*form-urlencoded/i.test(contentType)) return "form";
  return /^[^;]*[/+]xml\s*(;|$)/i.test(contentType) ? "xml" : "json";
}

const saved = z.union([
  pointer.or(z.literal("")),
  z.strictObject({ header: headerName }),
  z.strictObject({ cookie: z.string().min(1) }),
]);

/** A request that is not tested, and is made only for what its reply has. */
export const helperSchema = z.strictObject({
  method: inAnyCase(["GET", "POST", "PUT", "PATCH", "DELETE"]).optional().describe("POST by default"),
  path,
  headers: headers.optional(),
  ...media,
  body: body.optional(),
  save: z
    .record(z.string().regex(/^[\w.-]+$/, "expected a name such as token"), saved)
    .optional()
    .describe("Values of the reply for {{name}}: a JSON pointer into its body, a header or a cookie"),
});

export type Helper = z.output<typeof helperSchema>;

const signing = z.union([
  z.strictObject({ scheme: inAnyCase([...SCHEME_NAMES]), secret: text.pipe(z.string().min(1)) }),
  z.strictObject({ run: z.string().min(1).describe('Reads the body, and prints headers as lines "Name: value"') }),
]);

export type Signing = z.output<typeof signing>;

/** The part of an operation that a config may set too. */
export const requestSchema = z.strictObject({
  method: inAnyCase(["POST", "PUT", "PATCH", "DELETE"]).optional().describe("POST by default"),
  path: path.optional().describe("The operation's path, with its query if it has one"),
  otherPath: path.optional().describe("Another keyed path, for scope.endpoint"),
  otherPathBody: body.optional().describe("A valid body for otherPath, if that does not take the same one"),
  headers: headers.optional().describe("Sent with every call"),
  ...media,
  body: body.optional().describe("A valid body, with {{marker}} in one of its strings"),
  sign: signing.optional().describe("Signs each attempt. A scheme also says where the key goes"),
  otherEvent: z
    .strictObject({ body: object.optional(), headers: headers.optional() })
    .optional()
    .describe("Merged into a webhook's event to make an earlier one of another type, for scope.event"),
  before: z.array(helperSchema).max(20).optional().describe("Requests to make for each new call, not for its repeats"),
  marker: z
    .string()
    .optional()
    .describe("What a call's sends are counted by, such as {{charge}}, if not by {{marker}}"),
  vary: z.array(pointer).optional().describe("The only fields that may be changed"),
  unique: z.boolean().optional().describe("The API refuses a used reference by itself"),
});

/** The call that is tested: the `request` of an `x-idempotency` block. */
export const operationSchema = requestSchema
  .extend({
    method: requestSchema.shape.method.default("POST"),
    auth: headers.optional().describe("The headers that carry an app's {{id}} and {{key}}"),
    detailed: object.optional().describe("Merged into the body where bodies are compared"),
    invalid: object.optional().describe("Merged into the body to make a call that the API refuses"),
    recipients: pointer.optional().describe("Where the body lists whom a call addresses"),
  })
  .overwrite((operation) => ({ ...operation, encoding: encodingOf(operation) }));

export type Operation = z.output<typeof operationSchema>;
