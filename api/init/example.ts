import jsonpointer from "jsonpointer";
import { edited } from "../../base/edit.ts";
import { type Body, isContainer, isObject, type Json, type JsonObject, places } from "../../base/json.ts";
import { parseExactJson } from "../../base/json-text.ts";
import { type BodyHolder, bodySchema, listOf, xmlRoot } from "../../spec/openapi.ts";
import { schemaErrors } from "../../spec/schema.ts";
import { uuidOf } from "../../spec/template.ts";
import type { KeyPlace } from "./keys.ts";
import { textPlaces } from "./marker.ts";
import { snake } from "./names.ts";
import { type Described, examplesOf, type Warn } from "./operations.ts";
import { sampleOf, typeOf, withValue } from "./sample.ts";
import { fits, propertiesOf, shapeOf, shapesOf } from "./shapes.ts";

/** A field must take any marker, so these lie at the two ends of what one can be. */
const MARKERS = ["zyxwvutsrqponml0", "a012345678901239"];
const STAND_INS = { marker: MARKERS, uuid: MARKERS.map(uuidOf) };
/** Ids that the caller makes up, and that an API may refuse to take twice. */
const OWN_ID = /^(sender_batch|(client_|merchant_)?reference|external|end_to_end)_id$/;
const MAX_PLACES = 20;

const parsed = (example: Json | undefined): unknown =>
  typeof example === "string" ? parseExactJson(example) : example;

/** The document's own examples, mended where they depart from the schema, and then a body made from the schema. */
function bodiesFor({ document }: Described, media: BodyHolder, schema: JsonObject): Body[] {
  const { example, examples } = shapeOf(schema);
  const stated = [
    ...examplesOf(document, media.holder),
    isObject(example) ? example.request_body : null,
    example,
    ...listOf(examples),
  ];
  const names = shapesOf(schema).flatMap((shape) => Object.keys(propertiesOf(shape)));
  const given = stated
    .map(parsed)
    .filter(isContainer)
    .map((body): Body => (media.encoding === "xml" ? { [xmlRoot(document, media)]: body } : body))
    .filter((body) => names.length === 0 || Object.keys(body).some((name) => names.includes(name)));
  const asObject = shapesOf(schema).every((shape) => !typeOf(shape)) ? { ...schema, type: "object" } : schema;
  // An example that needs no mending is the likeliest to be accepted.
  const best = given.sort((a, b) => Number(fits(schema, b)) - Number(fits(schema, a))).slice(0, 5);
  return [...best, undefined].map((body) => sampleOf(asObject, "", body)).filter(isContainer);
}

export interface Example {
  body: Body;
  /** Where the placeholder is, if the body has a place for it. */
  pointer?: string;
}

/**
 * A body for an operation, without its key. `{{marker}}` goes in the best free text that the body has or could have.
 * `{{uuid}}` only renews a text that it has, so that a request that is not tested is not refused as a duplicate.
 */
export function exampleFor(
  operation: Described,
  media: BodyHolder,
  key: KeyPlace | undefined,
  placeholder: keyof typeof STAND_INS,
  warn: Warn,
): Example | undefined {
  const schema = bodySchema(operation.document, operation.definition) ?? {};
  const field = key?.field;
  const bodies = bodiesFor(operation, media, schema).map((body) =>
    key && field ? (withValue(schema, body, field, sampleOf(key.schema)) as Body) : body,
  );
  const base = bodies.find((body) => fits(schema, body)) ?? bodies[0];
  if (!base) {
    warn("Its body is not an object or a list, which a config cannot hold. It is left out.");
    return undefined;
  }

  const errorsIn = (body: Json): number => schemaErrors(schema, body as Body)?.length ?? 0;
  const allowed = errorsIn(base);
  const place = textPlaces(base, schema)
    .filter(({ pointer, isPresent }) => pointer !== field && (isPresent || placeholder === "marker"))
    .slice(0, MAX_PLACES)
    .find(({ pointer }) =>
      STAND_INS[placeholder].every((text) => errorsIn(withValue(schema, base, pointer, text)) <= allowed),
    );
  if (place?.isEntry) warn(`The marker is an entry of its own in a metadata map, at ${place.pointer}.`);

  const errors = schemaErrors(schema, base);
  const error = errors?.at(-1);
  if (Object.keys(schema).length === 0) warn("The document gives no schema for its body. Check the body by hand.");
  if (!errors)
    warn("Its schema has a pattern or a keyword that cannot be read, so the body is not checked. Check it by hand.");
  if (error)
    warn(
      `No body that fits its schema could be made. Correct ${error.instanceLocation.slice(1) || "the body"}: ${error.error}`,
    );

  let body = place ? (withValue(schema, base, place.pointer, `{{${placeholder}}}`) as Body) : base;
  for (const { pointer, name, value } of places(base)) {
    const isOwnId =
      typeof value === "string" && OWN_ID.test(snake(name)) && !/\/[1-9]/.test(pointer) && pointer !== field;
    if (isOwnId && errorsIn(edited(base, pointer, uuidOf(""))) <= allowed) body = edited(body, pointer, "{{uuid}}");
  }
  const hasKey = field !== undefined && jsonpointer.get(body, field) !== undefined;
  return { body: hasKey ? edited(body, field, undefined) : body, pointer: place?.pointer };
}
