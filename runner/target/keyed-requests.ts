import { parse as parseQuery } from "node:querystring";
import jsonpointer from "jsonpointer";
import type { Json, JsonObject } from "../../base/json.ts";
import { type DeliveryEvent, isReadRoute, type Mention } from "../history/events.ts";
import type { KeyedRequest } from "./forwarded-keys.ts";
import { type Readable, structureOf } from "./mentions.ts";

type SinkRequest = Readable & Pick<DeliveryEvent, "route" | "key" | "account">;

/** Returns the parts of `request` that a provider compares. `pointer` selects one item of a batch, or is empty. */
function getContent(request: SinkRequest, pointer: string): Json {
  const [url = ""] = request.head.split("\n", 1);
  const [path = "", query = ""] = url.split(/\?(.*)/);
  const [method = ""] = request.route.split(" ");
  return {
    route: `${method} ${path}`,
    query: { ...parseQuery(query) } as JsonObject,
    body: pointer ? jsonpointer.get(structureOf(request) as object, pointer) : structureOf(request),
  };
}

/** Returns one entry for the key in the header, or one for each object of the body that has a key field. */
export function findKeyedRequests(request: SinkRequest, mentions: Mention[]): KeyedRequest[] {
  // Providers ignore the key of a read, which an HTTP client may send as a default header.
  if (isReadRoute(request.route)) return [];
  const { route, account, head, body, isForm } = request;
  const keysByPointer = new Map(
    request.key ? [["", request.key]] : mentions.flatMap(({ field }) => (field ? [[field.pointer, field.key]] : [])),
  );
  return [...keysByPointer].map(([pointer, key]) => ({
    key,
    account,
    route,
    getContent: () => getContent({ route, head, body, isForm }, pointer),
  }));
}
