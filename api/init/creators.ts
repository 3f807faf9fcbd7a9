import { unescape as percentDecode } from "node:querystring";
import { isObject, type Json, type JsonObject, pointerTo } from "../../base/json.ts";
import { follow, unroll } from "../../spec/refs.ts";
import { singular, snake } from "./names.ts";
import { type Described, examplesOf } from "./operations.ts";
import { type Field, fieldsOf } from "./shapes.ts";

/** An operation whose reply has the value of a path parameter. */
export interface Creator {
  operation: Described;
  /** An entry of `save`. */
  saved: string | { header: string };
  /** What says that the value is there. */
  source: "link" | "reply" | "nothing";
}

const BARE_ID = /^(s?id|uuid|guid|key|name|slug|number|code|token|ref|reference)$/;

/** A path without its parameters' names, its ending such as `.json`, and its last slash. */
const outline = (path: string): string => path.replace(/\{[^{}]*\}/g, "{}").replace(/(\.json|\/)$/, "");
const lastWord = (path: string): string => singular(snake(outline(path).replace(/.*\//s, "")));

/** The part of a path that comes before one of its parameters. */
export const collectionOf = (path: string, name: string): string => outline(path.slice(0, path.indexOf(`{${name}}`)));

/** A path parameter's name, with its collection's if it is as bare as `id`. */
export function idName(path: string, name: string): string {
  const word = snake(name);
  return BARE_ID.test(word) || !word ? `${lastWord(collectionOf(path, name)) || "resource"}_${word || "id"}` : word;
}

function successesOf({ document, definition }: Described): JsonObject[] {
  const replies = Object.entries(follow(document, definition.responses));
  return replies.filter(([status]) => /^2|^default$/.test(status)).map(([, reply]) => follow(document, reply));
}

function linkTo(from: Described, to: Described, name: string): Creator["saved"] | undefined {
  const address = `#${pointerTo("/paths", to.path)}/${to.method.toLowerCase()}`;
  const links = successesOf(from).flatMap(({ links }) => Object.values(follow(from.document, links)));
  for (const { operationId, operationRef, parameters } of links.map((link) => follow(from.document, link))) {
    const isOurs = operationId
      ? operationId === to.definition.operationId
      : percentDecode(String(operationRef)) === address;
    const expression = isOurs && isObject(parameters) ? String(parameters[name] ?? parameters[`path.${name}`]) : "";
    const [, pointer, header] = /^\$response\.(?:body#(\/.*)|header\.([\w-]+))$/.exec(expression) ?? [];
    if (pointer ?? header) return pointer ?? { header: header as string };
  }
  return undefined;
}

function replyFields(operation: Described): Field[] {
  const { document } = operation;
  const [reply = {}] = successesOf(operation);
  const content = follow(document, reply.content);
  const type = Object.keys(content).find((one) => /json|\*/.test(one));
  const holder = type ? follow(document, content[type]) : reply;
  const example: Json | undefined = examplesOf(document, holder)[0];
  return fieldsOf(unroll(document, holder.schema ?? {}), example, 3);
}

/** Where a reply has an id: under the parameter's name or the end of it, at the top or in a wrapper for the resource. */
function idIn(fields: Field[], id: string, resource: string): string | undefined {
  const squeezed = (name: string): string => snake(name).replaceAll("_", "");
  const isWrapper = (name: string): boolean =>
    /^(data|result|response|resource|item|object|attributes)$/i.test(name) ||
    [id, resource].some(
      (word) => squeezed(word).includes(singular(squeezed(name))) || squeezed(name).endsWith(squeezed(resource)),
    );
  const holders = new Set(fields.map(({ pointer }) => pointer.replace(/\/[^/]*$/, "")));
  const scalars = fields.filter(({ pointer }) => !holders.has(pointer));
  const isSame = ({ name }: Field): boolean => squeezed(name) === squeezed(id);
  const tests = [
    isSame,
    ({ name }: Field) => `_${id}`.endsWith(`_${snake(name)}`),
    ({ name }: Field) => /^_?(s?id|uuid)$/i.test(name),
  ];
  // The shallowest comes first, since a deeper field of the right name is often a reference to another resource.
  const own = [1, 2, 3].map((depth) =>
    scalars.filter(({ names }) => names.length === depth && names.slice(0, -1).every(isWrapper)),
  );
  const [found = scalars.find((one) => one.names.length === 2 && isSame(one))] = own.flatMap((some) =>
    tests.flatMap((test) => some.filter(test)),
  );
  return found?.pointer;
}

/** The operation that makes what a path parameter names: by a link, by its collection, or by its name. */
export function creatorOf(user: Described, name: string, others: Described[]): Creator | undefined {
  for (const operation of others) {
    const saved = operation.method === "DELETE" ? undefined : linkTo(operation, user, name);
    if (saved) return { operation, saved, source: "link" };
  }
  const [collection, id] = [collectionOf(user.path, name), idName(user.path, name)];
  const thing = id.replace(/_[a-z]+$/, "");
  const posts = others.filter(({ method }) => method === "POST");
  const direct = posts.filter(({ path }) => [collection, `${collection}/create`].includes(outline(path)));
  // A path with other ids in it makes another thing of that name, such as the refund of a payout.
  const named = posts.filter(({ path }) => !path.includes("{") && [thing, `create_${thing}`].includes(lastWord(path)));
  for (const operation of [...direct, ...named]) {
    const fields = replyFields(operation);
    const saved = idIn(fields, id, direct.includes(operation) ? lastWord(collection) || thing : thing);
    if (saved) return { operation, saved, source: "reply" };
    if (fields.length === 0 && direct.includes(operation) && /id$/.test(id))
      return { operation, saved: "/id", source: "nothing" };
  }
  return undefined;
}
