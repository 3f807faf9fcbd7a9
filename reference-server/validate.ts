import querystring from "node:querystring";
import type { OutputUnit } from "@cfworker/json-schema";
import { bodySchema, findOperation } from "../spec/openapi.ts";
import type { Spec } from "../spec/read-contract.ts";
import { schemaErrors } from "../spec/schema.ts";
import type { Api, Call } from "./api.ts";
import { Refusal } from "./http.ts";

/** Keywords whose error only says that a part failed. The part's own error follows it. */
const OUTER = new Set([
  "allOf",
  "if",
  "properties",
  "patternProperties",
  "additionalProperties",
  "unevaluatedProperties",
  "items",
  "prefixItems",
  "additionalItems",
  "unevaluatedItems",
]);

/** How many valid bodies are remembered, and the longest. */
const REMEMBERED = { bodies: 4096, characters: 2048 };

function describe({ instanceLocation, keyword, error }: OutputUnit): string {
  const place = querystring.unescape(instanceLocation).split("/").slice(1).join(".");
  return `${place || "The body"}: ${keyword === "false" ? "is not allowed." : error.replace(/^Instance /, "")}`;
}

/** Refuses a call that does not fit the operation's schema, or that the API cannot carry out. */
export function validator({ operation: request, document }: Spec, api: Api): (call: Call) => void {
  const operation = findOperation(document, request.method, request.path ?? "/");
  const schema = (operation && bodySchema(document, operation)) ?? {};

  // A repeat has the bytes of its first call, and checking those again would be a seventh of a replay's work.
  const valid = new Set<string>();

  return (call) => {
    const { text } = call.request;
    if (!valid.has(text)) {
      const error = schemaErrors(schema, call.body)?.find(({ keyword }) => !OUTER.has(keyword));
      if (error) throw new Refusal({ status: 400, text: describe(error) });
      if (valid.size === REMEMBERED.bodies) valid.clear();
      if (text.length <= REMEMBERED.characters) valid.add(text);
    }
    api.check?.(call);
  };
}
