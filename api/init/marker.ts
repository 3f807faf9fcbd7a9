import { isObject, type Json } from "../../base/json.ts";
import { snake } from "./names.ts";
import { type Field, fieldsOf, propertiesOf } from "./shapes.ts";

/** Names of fields that take any text and are likely to reach the downstream, the best first. */
const FREE_TEXT = [
  /^((merchant|client|external|order|payment|your|my|custom|end_to_end)_)*(reference|ref)$/,
  /^(description|notes?|memo|comments?|subject|message|text|body|content|narrative|remarks?)$/,
  /(^|_)(description|notes?|memo|comments?|subject|message|text|summary|caption|title|narrative|unstructured)$/,
  /^((display|friendly|given|family|first|last|full|nick|company|business|legal)_?)?name$|^(label|reason|html)$/,
  /_(name|label|reason)$|descriptor$/,
];
const NEVER =
  /(^|_)(s?ids?|uuid|arn|currency|country|locale|language|token|key|code|type|status|url|uri|email|phone|password|secret|(host|domain|file|bucket|region|model|event|field|queue|topic|template|resource|user)_?name)$/;
const SAYS_FREE = /free[- ]?(form|text)|arbitrary (string|text)/i;
const SAYS_FIXED =
  /(possible|allowed|valid|permitted|supported|accepted) values|\bone of\b|resource name|output only|read[- ]only|deprecated|base-?64|\bexisting\b/i;
const MAX_DEPTH = 5;

function isText({ shape, value, name, names }: Field): boolean {
  const isString = typeof value === "string" || (value === undefined && [shape.type].flat().includes("string"));
  const isFixed = shape.enum ?? shape.const ?? shape["x-extensible-enum"] ?? shape.contentEncoding;
  const isFormatted =
    shape.format !== undefined && !/^(string|text|html|markdown|textarea)$/.test(String(shape.format));
  const isOfFixed = /^(name|label|text)$/.test(name) && NEVER.test(snake(names.at(-2) ?? ""));
  return (
    isString &&
    !(isFixed || isFormatted || isOfFixed || NEVER.test(snake(name)) || SAYS_FIXED.test(String(shape.description)))
  );
}

/** How good a place a field is, where less is better. */
function rankOf(field: Field): number | undefined {
  const { name, names, shape, missing } = field;
  const byName = FREE_TEXT.findIndex((pattern) => pattern.test(snake(name)));
  const kind = byName < 0 && SAYS_FREE.test(String(shape.description)) ? 3 : byName;
  // Each object that has to be added may bring rules of its own, which the schema does not state.
  return kind >= 0 && isText(field) ? 3 * kind + names.length + (missing > 1 ? 10 * missing : missing) : undefined;
}

/** A map that is there for the caller's own entries. */
const isMetadata = ({ name, shape }: Field): boolean =>
  /^meta_?data$/.test(snake(name)) &&
  (shape.additionalProperties === true || isObject(shape.additionalProperties)) &&
  Object.keys(propertiesOf(shape)).length === 0;

export interface TextPlace {
  pointer: string;
  /** The body has it already. */
  isPresent: boolean;
  /** It is an entry of our own in a metadata map. */
  isEntry: boolean;
}

/** The places for free text that a body has or could have, the best first. */
export function textPlaces(body: Json, schema: Json | undefined): TextPlace[] {
  const all = fieldsOf(schema, body, MAX_DEPTH);
  const closed = all.filter(({ shape }) => shape.readOnly === true || shape.deprecated === true);
  const open = all.filter(
    ({ pointer, missing }) => missing <= 3 && !closed.some((one) => `${pointer}/`.startsWith(`${one.pointer}/`)),
  );
  return open
    .flatMap((field) => {
      const isEntry = isMetadata(field);
      const rank = isEntry ? 17 + 10 * (field.names.length - 1) : rankOf(field);
      const pointer = isEntry ? `${field.pointer}/reference` : field.pointer;
      return rank === undefined ? [] : [{ rank, pointer, isEntry, isPresent: !isEntry && field.missing === 0 }];
    })
    .sort((a, b) => a.rank - b.rank);
}
