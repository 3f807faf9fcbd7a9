import { randomUUID } from "node:crypto";
import { UNKNOWN } from "./answer.ts";
import type { Call } from "./api.ts";
import { NotSent, ResumableError } from "./gateway.ts";
import { json, Refusal, type Reply, type Request, withHeaders } from "./http.ts";
import type { Attempt } from "./once.ts";
import type { Parts } from "./parts.ts";
import { EnqueueUnconfirmedError } from "./queue.ts";
import { StoreDown } from "./store.ts";

const ENQUEUE_UNCONFIRMED = json(
  503,
  { message: "The key store is unavailable. This send may have been queued. Retry with the same key." },
  { "retry-after": "1" },
);

const RESUMABLE = json(502, { message: "The send's outcome is unknown. Retry with the same key." });

/** The reply for an error that stopped a request before its send. */
export function refuse(error: unknown): Reply {
  if (error instanceof Refusal) return error.reply;
  if (!(error instanceof StoreDown)) throw error;
  // An earlier call with this key may have sent, so the message speaks of this call alone.
  return json(
    503,
    { message: "The key store is unavailable. This call sent nothing. Retry with the same key." },
    { "retry-after": "1" },
  );
}

/** Authentication and the rate limit come first, so that they apply to a repeat as to any other call. */
export async function admit(
  parts: Parts,
  request: Request,
  serve: (app: Call["app"]) => Promise<Reply>,
): Promise<Reply> {
  let allowance: Record<string, string> = {};
  try {
    const app = parts.authenticate(request);
    allowance = await parts.limit(app);
    return withHeaders(await serve(app), allowance);
  } catch (error) {
    return withHeaders(refuse(error), allowance);
  }
}

/** Carries out a call. It never rejects, so a claim is always finished or released. */
export async function attempt(parts: Parts, call: Call): Promise<Attempt> {
  try {
    return { reply: await parts.api.send(parts, call), free: false };
  } catch (error) {
    if (error instanceof StoreDown) return { reply: refuse(error), free: true };
    if (error instanceof EnqueueUnconfirmedError && call.claim) {
      return { reply: ENQUEUE_UNCONFIRMED, free: false, isFinishDeferred: true };
    }
    if (error instanceof ResumableError) return { reply: RESUMABLE, free: true };
    // A timeout or a reset may hide a send that happened. Then the error is the key's reply, and a retry sends nothing.
    if (!(error instanceof NotSent)) return { reply: UNKNOWN, free: false };
    const reply = json(502, { message: "The send failed. Nothing went out." });
    return { reply, free: parts.contract.errors.failed !== "stored" };
  }
}

/** The keyed operation, from request to reply. */
export function handle(parts: Parts, request: Request): Promise<Reply> {
  return admit(parts, request, async (app) => {
    const body = parts.parse(request);
    const carried = parts.extractKey(request, body);
    const key = parts.readKey(carried, parts.isValidKey);
    const call = { app, request, body };
    // Before the claim, so that a refused call leaves its key unused.
    parts.validate(call);
    if (key === undefined) return (await parts.attempt(parts, call)).reply;

    const claim = { id: parts.scope(call, key, carried), fingerprint: parts.fingerprint(call), token: randomUUID() };
    const send = (): Promise<Attempt> => parts.attempt(parts, { app, request, body, claim });
    const outcome = await parts.once(parts.store, claim, parts.terms, send, call);
    return parts.answer(outcome);
  });
}
