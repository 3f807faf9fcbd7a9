import * as z from "zod";
import { Problem } from "../base/problem.ts";
import type { ProviderCall, ProviderModule, ProviderReply } from "../runner/drill/formats/format.ts";

const aFunction = z.custom((value) => typeof value === "function", "expected a function");
const reply = z.strictObject({
  status: z.int().min(200).max(599),
  headers: z.record(z.string(), z.string()).optional(),
  body: z.unknown().optional(),
});
const name = z.string().nullish();
const payCall = z.strictObject({
  pay: z.object({ reference: name, supplier: z.string(), invoice: name, amount: z.number(), currency: z.string() }),
  key: name,
  paid: aFunction,
});
const lookupCall = z.strictObject({ lookup: z.strictObject({ reference: name, supplier: name }), found: aFunction });
const moduleSchema = z.looseObject({
  name: z.string().min(1),
  keyLifetimeSeconds: z.number().min(3600, "expected an hour or more, so that a step's own time does not count"),
  requiresRetryAfter: z.boolean().optional(),
  read: aFunction,
  error: aFunction,
  otherBody: reply.optional(),
});

function checked<T>(schema: z.ZodType, value: T, what: string): T {
  const issues =
    value instanceof Promise
      ? ["expected a value, and not a promise"]
      : schema
          .safeParse(value)
          .error?.issues.map(({ path, message }) =>
            [path.join("."), message.replace("Invalid input: ", "")].filter(Boolean).join(": "),
          );
  if (issues) throw new Problem(`${what}: ${issues.join("; ")}. See "Your own provider" in docs/clients.md.`);
  return value;
}

function checkedCall(call: ProviderCall): ProviderCall {
  const what = "`read` returned a wrong call";
  const replied = (given: ProviderReply): ProviderReply =>
    checked(reply, given, "`paid` or `found` returned a wrong reply");
  if (typeof call !== "object" || !("pay" in call || "lookup" in call)) return checked(reply, call, what);
  return "pay" in call
    ? { ...checked(payCall, call, what), paid: (payment, isReplay) => replied(call.paid(payment, isReplay)) }
    : { ...checked(lookupCall, call, what), found: (payments) => replied(call.found(payments)) };
}

/** A user's module, with all that it returns checked, so that its mistakes are not blamed on the client. */
export function checkedModule(given: unknown, source: string): ProviderModule {
  const module = checked(moduleSchema, given, `The default export of ${source} is not a provider`) as ProviderModule;
  const error: ProviderModule["error"] = (status, message) =>
    checked(reply, module.error(status, message), "`error` returned a wrong reply");
  return {
    ...module,
    error,
    read(request) {
      const call = module.read(request);
      return call ? checkedCall(call) : undefined;
    },
  };
}
