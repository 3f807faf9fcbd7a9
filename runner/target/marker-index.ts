import type { DeliveryEvent } from "../history/events.ts";
import { Aliases, type Habits, isDistinct, type Parts } from "./aliases.ts";
import { type Readable, readMentions } from "./mentions.ts";

/** Finds the calls that a request to the sink belongs to: by their markers, by aliases, or by ids that the sink issued. */
export class MarkerIndex {
  readonly #isKnownMarker: (marker: string) => boolean;
  readonly #aliases = new Aliases();
  readonly #issuedIds = new Aliases();

  constructor(isKnownMarker: (marker: string) => boolean) {
    this.#isKnownMarker = isKnownMarker;
  }

  addAlias(text: string, marker: string, { sites }: Habits): void {
    this.#aliases.add({ text, marker, countsAt: ({ site }) => isDistinct(text) || sites.has(site) });
  }

  /** An issued id names its call in a later URL. One that a `before` request got does so anywhere, if it is long enough. */
  addIssuedId(text: string, marker: string, isFromBefore: boolean): void {
    this.#issuedIds.add({
      text,
      marker,
      countsAt: (leaf) => (leaf.isInUrl && leaf.text === text) || (isFromBefore && isDistinct(text)),
    });
  }

  findMentions(
    request: Readable & { keyField?: string },
    getParts: () => Parts,
  ): Pick<DeliveryEvent, "mentions" | "batches"> {
    const readWith = (aliases: Aliases): ReturnType<typeof readMentions> =>
      readMentions(request, this.#isKnownMarker, request.keyField, aliases.isEmpty ? [] : aliases.findIn(getParts()));
    const result = readWith(this.#aliases);
    return result.mentions.length > 0 || this.#issuedIds.isEmpty ? result : readWith(this.#issuedIds);
  }
}
