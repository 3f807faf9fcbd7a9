import { unescape as percentDecode } from "node:querystring";
import { type Place, places } from "../../base/json.ts";
import type { Contract } from "../../spec/contract.ts";
import { onlyAcknowledges } from "../../spec/terms.ts";
import type { Reply } from "../scenario/call.ts";
import { isInFlight, isSuccess, likenessOf, resembles } from "../scenario/reply.ts";
import { fieldsOf, hasReplayHeader, idOf, isTime, names, type Signs, valueAt } from "../scenario/signs.ts";

/** The opening calls of a run. */
export interface Samples {
  first: Reply;
  /** The first call's body under another key. */
  twin?: Reply;
  /** New sends with other bodies, each with its repeat if one was made. */
  probes: { first: Reply; repeat?: Reply }[];
}

/** An id by such a name that a repeat does not get again belongs to the request, and not to the resource. */
const TRACE_NAME = /request|response|trace|correlation|span|nonce|debug|^(ray|log)/i;
const NEVER_AN_ID = /md5|sha\d|hash|digest|checksum|etag|fingerprint|^pid$|worker|host|instance/i;

/** How much a name is like that of an id: 0, 1 or 2. */
const rankOf = ({ name }: Place): number =>
  /^_?id$/i.test(name) ? 2 : Number(/(id|number|ref|reference|arn|^location)$/i.test(name));

/** The values in which two new sends differ, the most like an id first. What only echoes the call is none. */
function candidates(first: Reply, other: Reply): Place[] {
  const { marker, key } = first.call;
  const sentBy = ({ sent }: Reply): Set<string> =>
    new Set([
      ...places(sent.body).map(({ value }) => String(value)),
      ...sent.fields.path.split(/[/?&=]/).map((step) => percentDecode(step)),
    ]);
  const [sent, alsoSent] = [sentBy(first), sentBy(other)];
  // A number may equal the amount by chance, so it is an echo only if the other reply has its own call's there.
  const isEcho = ({ value, pointer }: Place): boolean =>
    (typeof value === "string" && [marker, key].some((own) => value.toLowerCase().includes(own))) ||
    (sent.has(String(value)) && (!/^\d+$/.test(String(value)) || alsoSent.has(String(others.get(pointer)))));
  const others = new Map(places(fieldsOf(other)).map(({ pointer, value }) => [pointer, value]));
  const depthOf = ({ pointer }: Place): number => (pointer.startsWith("/body") ? pointer.split("/").length : 100);
  return places(fieldsOf(first))
    .filter((place) => typeof place.value !== "object" && typeof place.value !== "boolean" && !isEcho(place))
    .filter((place) => place.value !== others.get(place.pointer) && !NEVER_AN_ID.test(place.name))
    .filter((place) => /id$/i.test(place.name) || !isTime(place))
    .sort((a, b) => rankOf(b) - rankOf(a) || depthOf(a) - depthOf(b))
    .slice(0, 50);
}

/** An id is what differs between two sends of one body. What follows from the body would be the same in a second send. */
function findId({ first, twin, probes }: Samples): Pick<Signs, "id" | "isIdGuessed"> {
  const other = probes[0]?.first as Reply;
  const found = candidates(first, twin && isSuccess(twin) ? twin : other);
  const isKept = ({ pointer }: Place): boolean =>
    probes.some(({ first, repeat }) => {
      const value = valueAt(first, pointer);
      if (value === undefined || !repeat) return false;
      return isSuccess(repeat) ? valueAt(repeat, pointer) === value : names(repeat, value);
    });
  const kept = found.find(isKept);
  const changed = found.find(
    (one) => !isKept(one) && !TRACE_NAME.test(one.name) && !one.pointer.startsWith("/headers"),
  );
  if (kept && changed && rankOf(changed) === 2 && rankOf(kept) === 0) return { id: changed.pointer };
  if (kept) return { id: kept.pointer, isIdGuessed: changed !== undefined && rankOf(changed) > rankOf(kept) };
  if (changed) return { id: changed.pointer };
  const ofBody = candidates(first, other).find((one) => rankOf(one) > 0 && isKept(one));
  return { id: ofBody?.pointer, isIdGuessed: true };
}

function findReplayHeader({ replay }: Contract, first: Reply, repeats: Reply[]): Signs["replayHeader"] {
  const seen = repeats
    .flatMap(({ headers }) => Object.entries(headers))
    .filter(([header, value]) => /replay|idempoten/.test(header) && /^(true|1|yes|hit|replay(ed)?)$/i.test(value))
    .map(([header, value]) => ({ header, value }));
  return [...(replay.marker ? [replay.marker] : []), ...seen].find(
    (one) => !hasReplayHeader(first, one) && repeats.some((repeat) => hasReplayHeader(repeat, one)),
  );
}

/** What a repeat gets that names no result. If a new key gets it too, it is about the content and not about the key. */
function findDuplicate(contract: Contract, { first, twin, probes }: Samples, signs: Signs): string | undefined {
  const { text, body } = contract.inFlight?.reply ?? {};
  const found = probes.find(({ first: own, repeat }) => {
    if (!repeat || !twin || repeat.status >= 500 || [401, 429].includes(repeat.status)) return false;
    if (((text ?? body) && isInFlight(repeat, contract)) || resembles(repeat, twin)) return false;
    const id = idOf(own, signs);
    if (!isSuccess(repeat)) return id === undefined || !names(repeat, id);
    return idOf(repeat, signs) === undefined && resembles(first, own) && !resembles(repeat, own);
  });
  return found?.repeat && likenessOf(found.repeat);
}

/** An acknowledgement names nothing. All there is to learn is whether a duplicate gets a 409, and which. */
function signsOfAcks({ probes }: Samples): Signs {
  const conflict = probes.find(({ repeat }) => repeat?.status === 409)?.repeat;
  return { duplicate: conflict && likenessOf(conflict) };
}

export function learnSigns(contract: Contract, samples: Samples): Signs {
  if (onlyAcknowledges(contract)) return signsOfAcks(samples);
  const { first, twin, probes } = samples;
  const stated = contract.replay.id === undefined ? undefined : `/body${contract.replay.id}`;
  const id = stated && valueAt(first, stated);
  const signs: Signs = {
    replayHeader: findReplayHeader(
      contract,
      first,
      probes.flatMap(({ repeat }) => repeat ?? []),
    ),
    ...(stated && id !== undefined
      ? { id: stated, isIdGuessed: twin !== undefined && isSuccess(twin) && valueAt(twin, stated) === id }
      : findId(samples)),
  };
  return { ...signs, duplicate: findDuplicate(contract, samples, signs) };
}
