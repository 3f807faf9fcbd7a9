import { isIdName } from "./names.ts";
import { findUrlTokens, hasCredentialWord, isCollectionName, type UrlToken } from "./url-tokens.ts";

const MAX_IDS = 50_000;
/** A JSON field or an XML element whose name may be an id's, with its value. */
const ID_FIELD =
  /(?<=["<])([\w-]{0,40}(?:id|Id|ID))(?:\\{0,3}"\s{0,8}:\s{0,8}\\{0,3}"?|>)([\w.~-]{5,100})(?=[\\"<,}\s])/g;

/** Tells the ids of ordinary resources in a URL, which a bug report needs, from tokens. */
export class ResourceIds {
  /** Values that a response has in an id field, or that `before` saved as an id. */
  readonly #declaredIds = new Set<string>();
  /** The components of the URLs that a config or a request has. */
  readonly #ownComponents = new Set<string>();

  add(id: string): void {
    // The copy releases the whole text, which a slice would keep alive.
    if (this.#declaredIds.size < MAX_IDS) this.#declaredIds.add(Buffer.from(id).toString());
  }

  has(id: string): boolean {
    return this.#declaredIds.has(id);
  }

  /** Records the values of the id fields in a JSON or XML text. */
  addIdFields(text: string): void {
    for (const [, name = "", value = ""] of text.matchAll(ID_FIELD)) {
      if (isIdName(name) && !hasCredentialWord(name)) this.add(value);
    }
  }

  /** Records the components of the URLs in `text`, which is part of a config or of a request. */
  addOwnUrls(text: string): void {
    if (this.#ownComponents.size >= MAX_IDS) return;
    const segments = /^(\/|https?:)/.test(text) ? text.split(/[/?&=#]/) : [];
    for (const value of [...segments, ...findUrlTokens(text).map((token) => token.value)]) {
      this.#ownComponents.add(value);
    }
  }

  isResourceId({ value, urlContext, collection }: UrlToken): boolean {
    if (this.#declaredIds.has(value)) return true;
    if (urlContext === "credential") return false;
    const isInCollection = Boolean(collection && (isCollectionName(collection) || this.#ownComponents.has(collection)));
    return isInCollection || this.#ownComponents.has(value);
  }
}
