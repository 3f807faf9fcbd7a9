import { Problem, reasonOf } from "../../base/problem.ts";
import { type CarrierName, carriersFor, type Draft, fitsInPath } from "../../spec/carriers.ts";
import type { Signing } from "../../spec/operation.ts";
import { uuidOf } from "../../spec/template.ts";
import { waitMsOf } from "../../spec/terms.ts";
import { contentTypeOf, readValue, writeBody } from "../http/body.ts";
import type { Outgoing } from "../http/client.ts";
import { isBroken } from "../http/link.ts";
import type { Access } from "./access.ts";
import type { Call, Reply, SendOptions } from "./call.ts";
import { BrokenConnection, TryAgain, Untested } from "./endings.ts";
import { shownAs, signatureOf } from "./signature.ts";
import { SigningTime } from "./signing-time.ts";
import type { Trial } from "./trial.ts";

export type Answer = Omit<Reply, "turn" | "wasLimited" | "isDownstreamRefusal" | "sent" | "session">;

const EXCERPT_CHARACTERS = 2000;

/** A call's request, less its credentials. */
export function requestOf(
  { settings, urls }: Access,
  call: Call,
): Pick<Outgoing, "method" | "url" | "headers" | "body"> {
  const { contract, operation } = settings;
  const { method = operation.method, path, replica, spelling } = call.fields;
  const origin = urls[replica] as string;
  if (method === "GET") return { method, url: origin + path, headers: {} };

  if (contract.key.path !== undefined && !fitsInPath(call.carried.path)) {
    throw new Untested("A path cannot carry this key, since the call would go to another route.");
  }
  const bare: Draft = { path, headers: {}, body: call.body };
  const draft = carriersFor(contract).reduce((soFar, { name, put }) => {
    const key = call.carried[name];
    return key === undefined ? soFar : put(soFar, key);
  }, bare);
  const url = origin + draft.path;
  if (!operation.body && Object.keys(draft.body).length === 0) return { method, url, headers: draft.headers };
  const text = writeBody(draft.body, operation);
  return {
    method,
    url,
    headers: { "content-type": contentTypeOf(operation), ...draft.headers },
    body: spelling?.(text) ?? text,
  };
}

function scopeOf({ carried, fields: { app, path, hasBadCredentials, mayBeUsed } }: Call): string | undefined {
  const [key, ...others] = new Set(Object.values(carried));
  const hasOneKey = typeof key === "string" && key !== "" && others.length === 0;
  return hasOneKey && !hasBadCredentials && !mayBeUsed ? `${app} ${path} ${key}` : undefined;
}

type Sending = SendOptions & { label: string; credentials: Record<string, string> };

/** One request on the wire, recorded whatever becomes of it. */
async function exchange(
  access: Access,
  trial: Trial,
  call: Call,
  { label, credentials, ...options }: Sending,
  signing?: { sign: Signing; aheadSeconds: number },
): Promise<Answer> {
  const { history, link, sink, settings } = access;
  const { marker, key } = call;
  sink?.watch(marker);
  for (const evidence of [key, marker, uuidOf(marker)]) settings.secrets.spare(evidence);

  const bare = requestOf(access, call);
  settings.secrets.resourceIds.addOwnUrls(bare.url);
  const request = { ...bare, headers: { ...bare.headers, ...credentials, ...call.fields.headers } };
  const seconds = Math.floor(Date.now() / 1000 + (signing?.aheadSeconds ?? 0));
  const carried = String(Object.values(call.carried)[0] ?? "");
  const signature = signing ? await signatureOf(signing.sign, { ...request, seconds }, carried, settings) : {};
  const [id, at] = [history.newId(), performance.now()];
  const shape = request.method === "GET" ? undefined : call.fields.shape;
  const carriers = Object.keys(call.carried) as CarrierName[];
  trial.record({
    type: "request",
    id,
    label,
    request: { ...request, headers: { ...request.headers, ...shownAs(signature) }, body: request.body ?? "" },
    marker,
    scope: scopeOf(call),
    shape,
    carriers,
  });

  const { gate, onAir, isFresh, isTimed, heldMs = 0, signal = trial.signal } = options;
  const outgoing = {
    ...request,
    headers: { ...request.headers, ...signature },
    gate,
    isFresh,
    signal,
    onWritten: onAir && (() => onAir(true)),
  };
  try {
    const incoming = await link.send(outgoing, heldMs + (isTimed ? waitMsOf(settings.contract) : 0));
    const { status, headers, text } = incoming;
    const excerpt = settings.secrets.excerpt(text, EXCERPT_CHARACTERS);
    const { at: until } = history.add({ type: "reply", request: id, status, headers, body: excerpt });
    return { ...incoming, value: readValue(text), excerpt, call, id, label, at, until };
  } catch (error) {
    if (error instanceof Problem) throw error;
    history.add({ type: "no-reply", request: id, error: reasonOf(error) });
    if (isBroken(error) && !options.takesErrors) await link.goGently();
    throw new (isBroken(error) ? BrokenConnection : TryAgain)(reasonOf(error), `a reply to the ${label}`, [id]);
  }
}

/** Makes one attempt of a call, signed anew if its operation has `sign`. */
export function transmit(access: Access, trial: Trial, call: Call, sending: Sending): Promise<Answer> {
  const { sign } = access.settings.operation;
  if (!sign) return exchange(access, trial, call, sending);
  const again = { ...sending, gate: undefined, label: `${sending.label}, signed with another time` };
  return SigningTime.of(access.history).send((aheadSeconds, isAgain) =>
    exchange(access, trial, call, isAgain ? again : sending, { sign, aheadSeconds }),
  );
}
