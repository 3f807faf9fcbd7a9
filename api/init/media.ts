import { type Body, isObject, type JsonObject } from "../../base/json.ts";
import { type BodyHolder, bodySchema } from "../../spec/openapi.ts";
import { follow } from "../../spec/refs.ts";
import type { Described, Warn } from "./operations.ts";
import { typeOf } from "./sample.ts";
import { type Field, fieldsOf, shapeOf } from "./shapes.ts";

const USUAL = /^(application\/(json|x-www-form-urlencoded|xml)|multipart\/form-data.*|.*\*.*)$/i;

/** How a form writes one of its lists, or nothing if onceproof has no such way. */
function listStyle(
  { shape, names }: Field,
  { style = "form", explode = style === "form" }: JsonObject,
): string | undefined {
  if (style === "deepObject" || names.length > 1 || typeOf(shapeOf(shape.items)) === "object") return "indices";
  if (explode) return "repeat";
  return style === "form" ? "comma" : undefined;
}

/** The settings that say how a body is written, less those that are the default. */
export function mediaSettings(
  { document, definition }: Described,
  media: BodyHolder,
  body: Body,
  warn: Warn,
): JsonObject {
  const { encoding = "json", mediaType, holder } = media;
  const isSendable = /^[\w.+-]+\/[ -z]+$/.test(mediaType);
  const settings = {
    ...(encoding !== "json" && { encoding }),
    ...(isSendable && !USUAL.test(mediaType) && { contentType: mediaType }),
  };
  if (encoding === "xml")
    warn("Each field of its XML body is an element. Add attributes, namespaces and list wrappers by hand.");
  if (encoding === "json" || encoding === "xml") return settings;

  const fields = fieldsOf(bodySchema(document, definition), body, 2);
  const sent = fields.filter(({ missing }) => missing === 0);
  for (const { pointer } of sent.filter(({ shape }) => shape.format === "binary" || shape.contentMediaType)) {
    warn(`${pointer} is a file, and is sent as a field of text.`);
  }
  const encodings = follow(document, holder.encoding);
  const stylesIn = (some: Field[]): (string | undefined)[] =>
    some
      .filter(({ shape }) => typeOf(shape) === "array")
      .map((field) => {
        const stated = encodings[field.names[0] ?? ""];
        return listStyle(field, isObject(stated) ? stated : {});
      });
  const used = new Set(stylesIn(sent));
  const [lists = "indices"] = [...used, ...stylesIn(fields)].filter(Boolean);
  if (used.size > 1 || used.has(undefined))
    warn(`Its form has a list that the document does not write as \`lists: ${lists}\` does.`);
  return { ...settings, ...(lists !== "indices" && { lists }) };
}
