import jsonpointer from "jsonpointer";
import type { Json, JsonObject } from "../base/json.ts";
import { keyPointer } from "../spec/carriers.ts";
import type { Contract } from "../spec/contract.ts";
import { Refusal, type Request } from "./http.ts";

/** What a call's carriers hold. */
export interface Carried {
  header?: string;
  body?: Json;
  query?: string;
  path?: string;
}

function takeFromQuery(request: Request, name: string): string | undefined {
  const [route, ...rest] = request.url.split("?");
  const query = new URLSearchParams(rest.join("?"));
  const key = query.get(name) ?? undefined;
  query.delete(name);
  request.url = query.size > 0 ? `${route}?${query}` : `${route}`;
  return key;
}

/** Takes the key out of the body and the query, so that a call is the same whichever carrier its key came in. */
export function keyExtractor(contract: Contract): (request: Request, body: JsonObject) => Carried {
  const name = contract.key.header?.toLowerCase();
  const pointer = keyPointer(contract);
  const field = pointer === undefined ? undefined : jsonpointer.compile(pointer);
  const { query, path } = contract.key;

  return (request, body) => {
    const { headers, params } = request;
    const header = name === undefined ? undefined : headers[name]?.toString();
    const inBody = field?.get(body) as Json | undefined;
    if (inBody !== undefined) field?.set(body, undefined);
    return {
      header: contract.key.quoted ? header?.replace(/^"(.*)"$/, "$1") : header,
      body: inBody,
      query: query && takeFromQuery(request, query),
      path: path && params[path],
    };
  };
}

export function keyValidator({ key }: Contract): (key: string) => boolean {
  const pattern = new RegExp(`^[${key.characters ?? "^"}]{${key.minLength ?? 1},${key.maxLength ?? 1024}}$`);
  return (candidate) => pattern.test(candidate);
}

/** The call's one key, or nothing if it has none. An empty or null key is none. */
export function readKey({ key }: Contract, carried: Carried, isValid: (key: string) => boolean): string | undefined {
  const unusable = key.invalid ?? { status: 400, text: "This idempotency key is not valid." };
  const body = carried.body ?? "";
  if (typeof body !== "string") throw new Refusal(key.notString ?? unusable);
  const found = carried.header || body || carried.query || carried.path;
  if ((body && body !== found) || (carried.query && carried.query !== found)) throw new Refusal(key.differ ?? unusable);

  if (!found && key.missing) throw new Refusal(key.missing);
  if (found && !isValid(found)) throw new Refusal(unusable);
  return found || undefined;
}
