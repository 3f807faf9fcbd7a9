import { unescape as percentDecode } from "node:querystring";
import { isObject, places } from "../../base/json.ts";
import type { Mention } from "../history/events.ts";
import { inEveryItem } from "../history/pointers.ts";
import { type Readable, structureOf } from "./mentions.ts";

/** One value in a request to the sink. */
interface Leaf {
  text: string;
  /** Its place in the body, or empty. */
  pointer: string;
  /** Its place in any request of this kind. */
  site: string;
  isInUrl: boolean;
}

/** A request to the sink, taken apart. */
export interface Parts {
  /** Requests that do the same thing are of one kind: they agree in route, field names and stated type. */
  kind: string;
  leaves: Leaf[];
}

/** Where an operation's calls show in deliveries. */
export interface Habits {
  /** The kinds of delivery that its `before` requests cause. */
  foreign: Set<string>;
  /** The only sites at which a short alias, such as the id 17, means a call. */
  sites: Set<string>;
}

const TYPE = /^(type|kind|event|action|op|operation|method|command|event_?type)$/i;

/** A text this long does not turn up by chance. */
export const isDistinct = (alias: string): boolean => alias.length >= 12;

const wordsIn = (text: string): string[] => text.match(/[\p{L}\d]+/gu) ?? [];

export function partsOf(request: Readable & { route: string }): Parts {
  const body = structureOf(request);
  const fields = Object.entries(isObject(body) ? body : {}).map(([name, value]) =>
    TYPE.test(name) ? `${name}=${value}` : name,
  );
  const kind = `${request.route} ${fields.sort()}`;
  const [url = "", ...headers] = request.head.split("\n");
  const inUrl = url
    .split(/[/?&]/)
    .map((step, at) => ({ text: percentDecode(step), pointer: "", site: `${kind} ${at}`, isInUrl: true }));
  const inHeaders = headers.flatMap((text, at) =>
    at % 2 ? [{ text, pointer: "", site: `${kind} ${headers[at - 1]}`, isInUrl: false }] : [],
  );
  const inBody = places(body).flatMap(({ pointer, value }) =>
    typeof value === "object"
      ? []
      : [{ text: String(value), pointer, site: `${kind} ${inEveryItem(pointer)}`, isInUrl: false }],
  );
  return { kind, leaves: [...inUrl, ...inHeaders, ...inBody] };
}

/** Whether a text has this alias, and not only as part of a longer word. */
export const holds = (text: string, alias: string): boolean =>
  text.includes(alias) && ` ${wordsIn(text).join(" ")} `.includes(` ${wordsIn(alias).join(" ")} `);

interface Alias {
  text: string;
  marker: string;
  countsAt(leaf: Leaf): boolean;
}

/** Texts that stand for a call's marker, such as the id of the charge that it refunds. */
export class Aliases {
  readonly #byWord = new Map<string, Alias[]>();

  get isEmpty(): boolean {
    return this.#byWord.size === 0;
  }

  add(alias: Alias): void {
    const word = wordsIn(alias.text).at(-1) ?? "";
    this.#byWord.set(word, [...(this.#byWord.get(word) ?? []), alias]);
  }

  /** A text that stands for several calls at one site tells nothing. */
  findIn({ leaves }: Parts): Mention[] {
    return leaves.flatMap((leaf) => {
      const found = [...new Set(wordsIn(leaf.text))]
        .flatMap((word) => this.#byWord.get(word) ?? [])
        .filter((alias) => alias.countsAt(leaf) && holds(leaf.text, alias.text));
      return found
        .filter((one) => found.every(({ text, marker }) => text !== one.text || marker === one.marker))
        .map(({ marker }) => ({ marker, pointer: leaf.pointer }));
    });
  }
}
