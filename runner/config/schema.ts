import * as z from "zod";
import type { JsonObject } from "../../base/json.ts";
import { headers, pointer, text } from "../../spec/fields.ts";
import { helperSchema, requestSchema } from "../../spec/operation.ts";
import { positive } from "./positive.ts";
import { sinkOptionsSchema } from "./sink-options.ts";

const MAX_OPERATIONS = 100;

const command = z.string().min(1).describe("A shell command, run in the config's folder");
const hook = z.strictObject({ run: command });
const statement = z.strictObject({
  sql: z.string().min(1).describe("Run on the Postgres dependency, with the marker or the seconds as $1"),
  on: z.string().optional().describe("The dependency's name, if several are Postgres"),
});
const object = z.record(z.string(), z.unknown()) as z.ZodType<JsonObject, JsonObject>;

const app = z.strictObject({
  id: text.optional(),
  key: z
    .union([text, hook])
    .optional()
    .describe("The app's credential, or a command that prints it and is run again after a 401"),
  headers: headers
    .optional()
    .describe("Sent with this app's calls; {{key}}, {{id}}, its vars and what `setup` saves are filled in"),
  vars: object.optional().describe("Values for {{name}} in the request"),
  recipients: z.array(text).min(1).optional().describe("The only ids that may be addressed"),
});

const effects = z
  .union([
    z.strictObject({ url: z.string(), count: pointer.or(z.literal("")).optional(), headers: headers.optional() }),
    hook,
    statement,
  ])
  .optional()
  .describe("Counts the sends of {{marker}}, for where a sink can't be reached");
const override = object.optional().describe("Values that replace the contract's own; null leaves one unstated");

const operation = requestSchema.extend({
  override,
  effects,
  levels: z
    .record(z.string(), z.enum(["must", "should"]))
    .optional()
    .describe("By rule id, by family, or * for all"),
});

const route = z.strictObject({
  match: z
    .string()
    .regex(
      /^\s*([A-Za-z]+\s+)?\/[^\s?]*\s*$/,
      "expected a method and a path with no query, as in POST /v1/charges/*/capture",
    )
    .describe("A method and a path, in which *, :name or {name} stands for one step"),
  status: z.int().min(200).max(499).optional(),
  headers: headers.optional(),
  reply: z.unknown().optional().describe("The body to answer with; {{marker}}, {{uuid}} and named steps are filled in"),
  counts: z.boolean().optional().describe("false if a request to it is no send"),
});

export const configSchema = z.strictObject({
  $schema: z.string().optional(),
  contract: z.string().optional().describe("A bundled contract's name, or an OpenAPI file with x-idempotency"),
  override,
  openapi: z.string().optional().describe("The OpenAPI file with the operation's schema, if the contract lacks it"),
  url: z
    .union([z.string(), z.array(z.string()).min(1).max(32)])
    .optional()
    .describe("The target, or the replicas of one deployment"),
  apps: z.array(app).min(1).optional().describe("The second app is for the per-app rules"),
  setup: z.array(helperSchema).max(20).optional().describe("Requests to make once for each app, and again after a 401"),
  headers: headers.optional().describe("Sent with every call"),
  tls: z
    .strictObject({
      ca: z.string().optional().describe("A PEM file with a private CA"),
      cert: z.string().optional().describe("A PEM file with a client certificate"),
      key: z.string().optional().describe("A PEM file with its key"),
      passphrase: text.optional(),
    })
    .optional(),
  sink: z
    .union([
      z.string(),
      z.int().transform(String),
      z.strictObject({
        listen: text.optional().describe("host:port, or auto"),
        url: z.string().optional().describe("Where the target reaches the sink"),
        reply: z.unknown().optional().describe("The body that the sink answers with"),
        key: z
          .union([z.string().min(1), z.literal(false)])
          .optional()
          .describe("The header or field by which the downstream knows a repeat; Idempotency-Key by default"),
        routes: z
          .array(route)
          .max(100)
          .optional()
          .describe("What the target's SDK expects; each route is counted apart"),
        forward: z.string().optional().describe("A mock of your own, which answers what no route does"),
        waitSeconds: positive.optional().describe("How long a delivery may take to arrive"),
        ...sinkOptionsSchema.shape,
      }),
    ])
    .optional()
    .describe("Where onceproof listens for the target's sends: a URL, a port, or auto"),
  dependencies: z
    .record(
      z.string().regex(/^[A-Za-z_]\w*$/, "expected the name of an environment variable"),
      z.union([
        z.string(),
        z.strictObject({
          url: z.string(),
          listen: text.optional().describe("The relay's port or host:port; needed without `start`"),
        }),
      ]),
    )
    .optional()
    .describe("The URLs of the target's stores and services, by the variable in which it gets a relay's URL instead"),
  effects,
  maxDeliveries: positive.optional().describe("Deliveries that one send may make for each recipient; 1 by default"),
  clock: z
    .union([
      z.literal("faketime"),
      z.literal("redis"),
      z.strictObject({ url: z.string(), headers: headers.optional() }),
      hook,
      statement,
    ])
    .optional()
    .describe("Moves the target's time, for the expiry rules"),
  rateLimit: z.strictObject({ requests: positive, seconds: positive }).optional().describe("The limit of each app"),
  audiences: z
    .strictObject({ segment: object.optional(), tag: object.optional() })
    .optional()
    .describe("Body fields that take the place of the recipients; test audiences only"),
  start: command.optional().describe("Runs the target, with PORT and SINK_URL set"),
  restart: z.union([z.boolean(), hook]).optional().describe("Lets onceproof kill and restart the target"),
  request: requestSchema.optional().describe("The operation to test"),
  operations: z
    .record(z.string().regex(/^[A-Za-z][\w-]{0,79}$/, "expected a name of letters, digits, _ and -"), operation)
    .refine((all) => Object.keys(all).length > 0, "name at least one operation")
    .refine((all) => Object.keys(all).length <= MAX_OPERATIONS, `a run tests at most ${MAX_OPERATIONS} operations`)
    .optional()
    .describe("Several of what `request` is one of, by name"),
});

export type Config = z.output<typeof configSchema>;
export type Route = z.output<typeof route>;
export type ConfigInput = z.input<typeof configSchema>;
