import fc from "fast-check";
import { edited, isWithin } from "../../base/edit.ts";
import { type Body, isContainer, places } from "../../base/json.ts";
import { writeJson } from "../../base/json-text.ts";
import { keyPointer } from "../../spec/carriers.ts";
import { placeholdersIn } from "../../spec/template.ts";
import type { Settings } from "../config/settings.ts";
import { writeBody } from "../http/body.ts";
import { schemaAt, schemaCheck } from "./schema.ts";
import { type Edit, type Site, type Sort, sorts } from "./sorts.ts";

/** Two bodies that differ as little as they can. Without `before`, the first is the one that they came from. */
export interface Change {
  about: string;
  before?: Body;
  after: Body;
  sameIf?: Sort["sameIf"];
}

const MAX_PLACES = 40;

/** The places of a body that may be changed, the most promising first: free text, then the deepest. */
export function sitesOf(
  { operation: request, schema, isLocal, secrets }: Settings,
  body: Body,
  marker: string,
): Site[] {
  const all = places(body);
  // A secret that was changed by one letter would no longer be masked, and would be as good as given away.
  const secretFields = all.filter(
    ({ value }) => value !== null && !isContainer(value) && secrets.hasSecret(String(value)),
  );
  const fixed = [
    ...places(request.body ?? {}).filter(({ value }) => value === "{{id}}"),
    // A file's media type has many spellings, and a server may rightly go by the file's bytes instead.
    ...all.filter(({ name }) => request.encoding === "multipart" && name === "contentType"),
    ...secretFields,
    // What `setup` or `before` gives is filled in only as the call is sent.
    ...all.filter(({ value }) => typeof value === "string" && placeholdersIn(value).size > 0),
  ];
  const lists = new Set(all.filter(({ value }) => Array.isArray(value)).map(({ pointer }) => pointer));
  const promise = ({ value, pointer, holdsMarker }: Site): number =>
    (typeof value === "string" && value.includes(" ") ? 200 : 0) + (holdsMarker ? 100 : pointer.split("/").length);
  return all
    .filter(
      ({ pointer }) =>
        (pointer !== "" || Array.isArray(body)) && (request.vary ?? [""]).some((outer) => isWithin(pointer, outer)),
    )
    .filter(({ pointer }) => !fixed.some((one) => isWithin(one.pointer, pointer)))
    .map((place) => ({
      ...place,
      marker,
      isLocal,
      schema: schemaAt(schema, place.pointer.split("/").slice(1)),
      isField: place.pointer !== "" && !lists.has(place.pointer.replace(/\/[^/]*$/, "")),
      holdsMarker: writeJson(place.value).includes(marker),
    }))
    .sort((a, b) => promise(b) - promise(a));
}

/** Generators of the smallest changes to a body: each sort somewhere, and something at each place. */
export function changesTo(settings: Settings, body: Body, marker: string, thorough: boolean): fc.Arbitrary<Change>[] {
  const {
    operation: request,
    contract: { equality },
    addressing: { guarded },
  } = settings;
  const check = schemaCheck(settings.schema);
  const field = keyPointer(settings.contract);
  const isKeyed = field !== undefined && !check(body);
  const conforms = (one: Body): boolean => check(isKeyed ? edited(one, field, "k".repeat(24)) : one) === true;
  // A schema that the working body does not fit says nothing about what the target takes.
  const fits = conforms(body) ? conforms : (): boolean => true;
  const sites = sitesOf(settings, body, marker);

  return sorts
    .filter(({ notIn }) => !notIn?.includes(request.encoding ?? "json"))
    .filter(
      ({ term, isImplied }) => term === undefined || equality[term] === "significant" || (isImplied && !equality[term]),
    )
    .flatMap((sort) => {
      const changeAt = ({ pointer }: Site, edit: Edit): Change => ({
        about: `${sort.about} at ${pointer}`,
        before: "before" in edit ? edited(body, pointer, edit.before) : undefined,
        after: edited(body, pointer, edit.after),
        sameIf: sort.sameIf,
      });
      const isUsable = ({ before = body, after }: Change): boolean =>
        writeBody(before, request) !== writeBody(after, request) &&
        fits(before) &&
        (sort.term !== undefined || fits(after));
      // A faulty target carries out what it is sent, so no change may address anyone new, or everyone.
      const isHarmless = ({ pointer }: Site): boolean =>
        guarded === undefined || !isWithin(pointer, guarded) || sort.keepsItems === true;

      const found: fc.Arbitrary<Change>[] = [];
      const wanted = thorough ? 10 * MAX_PLACES : sort.places === "every" ? MAX_PLACES : sort.places;
      const isDue = (site: Site): boolean =>
        !sort.term || equality[sort.term] !== undefined || sort.isImplied?.(site) === true;
      for (const site of sites.filter(isHarmless).filter(isDue)) {
        const edits = found.length < wanted && sort.at(site);
        if (!edits) continue;
        const changes = (edits instanceof fc.Arbitrary ? edits : fc.constant(edits)).map((edit) =>
          changeAt(site, edit),
        );
        const [usable] = fc.sample(changes, { seed: 0, numRuns: 1 }).filter(isUsable);
        if (usable) found.push(changes.map((change) => (isUsable(change) ? change : usable)));
      }
      return found;
    });
}
