import { isObject, type Json } from "../json.ts";
import { hideCookies } from "./cookies.ts";
import { type Found, findSecrets, inOrder } from "./find.ts";
import { looksRandom, mayBeSecret, type Secrecy, secrecyOf } from "./names.ts";
import { ResourceIds } from "./resource-ids.ts";
import { SavedValues } from "./saved-values.ts";
import { Sightings } from "./sightings.ts";
import { formsOf, patternOf, writingsOf } from "./spellings.ts";
import { findUrlTokens, type UrlToken } from "./url-tokens.ts";

const HARMLESS = { characters: 300, texts: 10_000 };
const MIN_SAVED_LENGTH = 3;
const MAX_URL_TOKENS = 20_000;

const variableName = (name: string): string => name.toUpperCase().replace(/\W+/g, "_");
const squeezed = (name: string): string => name.toLowerCase().replace(/[^a-z\d]/g, "");

/** Cuts `text` to `length` characters. The copy releases the whole text, which a slice would keep alive. */
export const truncate = (text: string, length: number): string =>
  text.length > length ? `${Buffer.from(text.slice(0, length))}…` : text;

/**
 * The run's credentials. In any output, each one that it was given reads `${NAME}`, so a shell can put it back into a
 * command. One that only a text's names or its shape gave away reads `${HIDDEN_1}`.
 */
export class Secrets {
  readonly resourceIds = new ResourceIds();
  readonly #names = new Map<string, string>();
  readonly #savedValues = new SavedValues();
  /** By variable name, the first numeric suffix that may be unused. */
  readonly #nextSuffixes = new Map<string, number>();
  readonly #sightings = new Sightings();
  readonly #urlTokens = new Set<string>();
  readonly #sparedNames = new Set<string>();
  readonly #sparedValues = new Set<string>();
  readonly #writingsByName = new Map<string, string[]>();
  /** Short texts in which nothing was found. A report has the same header names and values hundreds of times. */
  readonly #harmless = new Set<string>();
  #pattern: { regex: RegExp; names: string[] } | undefined;

  /** The first name given to a value stays. */
  add(name: string, value: string): void {
    if (value.trim() === "" || this.#names.has(value)) return;
    this.#names.set(value, variableName(name));
    this.#pattern = undefined;
    this.#writingsByName.clear();
  }

  /** Adds a value under a name of its own, with a number after it if another value has that name. */
  addApart(name: string, value: string): void {
    this.add(this.#findUnusedName(name), value);
  }

  /** As `addApart`, for a value that is masked only where it is a whole word. See `SavedValues`. */
  addSaved(name: string, value: string): void {
    if (value.length < MIN_SAVED_LENGTH) return;
    if (this.#names.has(value) || this.#savedValues.hasValue(value) || this.#sparedValues.has(value)) return;
    this.#savedValues.add(this.#findUnusedName(name), value);
  }

  #findUnusedName(name: string): string {
    const usedNames = new Set(this.#names.values());
    const stem = variableName(name);
    for (let suffix = this.#nextSuffixes.get(stem) ?? 1; ; suffix++) {
      const candidate = suffix === 1 ? stem : `${stem}_${suffix}`;
      if (usedNames.has(candidate) || this.#savedValues.getWritings(candidate)) continue;
      this.#nextSuffixes.set(stem, suffix);
      return candidate;
    }
  }

  /** A field or a header of this name holds evidence, whatever its name suggests. */
  spareName(name: string): void {
    this.#sparedNames.add(squeezed(name));
  }

  /** This key or marker is evidence, under whatever name a target echoes it. */
  spare(value: string): void {
    this.#sparedValues.add(value);
  }

  readonly secrecyOf = (name: string): Secrecy => {
    const secrecy = secrecyOf(name);
    return secrecy !== "public" && this.#sparedNames.has(squeezed(name)) ? "public" : secrecy;
  };

  /** The secrets in a text other than those that were added, in order. */
  find(text: string, urlTokens: Found[] = this.findUrlTokens(text)): Found[] {
    const shown = this.#harmless.has(text) ? [] : findSecrets(text, this.secrecyOf);
    const isWorthKeeping = text.length <= HARMLESS.characters && this.#harmless.size < HARMLESS.texts;
    if (shown.length === 0 && isWorthKeeping) this.#harmless.add(text);
    // An id may have been taken for a URL's token before a response declared it.
    const sighted = this.#sightings
      .findIn(text)
      .filter(({ value }) => !(this.#urlTokens.has(value) && this.resourceIds.has(value)));
    const found = [...shown, ...urlTokens, ...sighted];
    if (found.length === 0) return found;
    return inOrder(
      text,
      found.filter(({ value }) => !this.#sparedValues.has(value)),
    );
  }

  /** Returns the tokens in the URLs of `text`, except markers, keys and the ids of ordinary resources. */
  findUrlTokens(text: string): UrlToken[] {
    this.resourceIds.addIdFields(text);
    const hasSparedPart = (value: string): boolean =>
      [value, ...value.split(/[^A-Za-z\d]+/)].some((part) => part.length >= 8 && this.#sparedValues.has(part));
    const tokens = findUrlTokens(text).filter(
      (token) => !this.resourceIds.isResourceId(token) && !hasSparedPart(token.value),
    );
    for (const { value } of tokens)
      if (this.#urlTokens.size < MAX_URL_TOKENS) this.#urlTokens.add(Buffer.from(value).toString());
    return tokens;
  }

  /** Returns true if `text` has a secret. A saved value does not count, since a config's literal equals it only by chance. */
  hasSecret(text: string): boolean {
    return this.#hideKnown(text, String) !== text || this.find(text).length > 0;
  }

  /** Replaces what `find` finds. */
  hideFound(text: string, mask: (value: string) => string = (value) => this.#maskOf(value)): string {
    let [hidden, from] = ["", 0];
    for (const { at, value } of this.find(text)) {
      hidden += text.slice(from, at) + mask(value);
      from = at + value.length;
    }
    return hidden + text.slice(from);
  }

  #maskOf(value: string): string {
    return `\${${this.#sightings.nameOf(value)}}`;
  }

  hide(text: string): string {
    return this.hideFound(this.#hideAdded(text, (name) => name));
  }

  /** Hides the value of a header or a field, wholly if its name is a secret's. */
  hideNamed(name: string, value: string): string {
    const [hidden, secrecy] = [this.#hideAdded(value, (known) => known, name), this.secrecyOf(name)];
    if (secrecy === "public" || !mayBeSecret(hidden) || this.#sparedValues.has(value)) return this.hideFound(hidden);
    if (/cookie$/i.test(name)) return hideCookies(hidden, (one) => this.#maskOf(one));
    if (secrecy === "maybe" && (/^keys?$/i.test(name) || !looksRandom(hidden))) return this.hideFound(hidden);
    const scheme = /^auth|-auth/i.test(name) ? (/^[A-Za-z]+ (?=\S+$)/.exec(hidden)?.[0] ?? "") : "";
    return scheme + this.#maskOf(hidden.slice(scheme.length));
  }

  /** Hides the secrets in a document before it is written out, so that it keeps its structure. */
  hideIn(value: Json, name: string = ""): Json {
    if (Array.isArray(value)) return value.map((item) => this.hideIn(item, name));
    if (isObject(value)) {
      // In a schema, an example stands under the name of its field.
      const nameOf = (field: string): string => (/^(example|examples|default|const|value)$/.test(field) ? name : field);
      const own = typeof value.name === "string" && "in" in value ? value.name : undefined;
      return Object.fromEntries(
        Object.entries(value).map(([field, child]) => [
          this.#savedValues.hasValue(field) ? field : this.hide(field),
          this.hideIn(child, own && /^(example|examples|schema)$/.test(field) ? own : nameOf(field)),
        ]),
      );
    }
    if (value === null || value === undefined || typeof value === "boolean") return value;
    // A document is written before any value is saved, so it equals one only by chance.
    if (this.#savedValues.hasValue(String(value))) return value;
    const hidden = this.hideNamed(name, String(value));
    return hidden === String(value) ? value : hidden;
  }

  /** The start of a text, hidden before it is cut so that no part of a secret is left at the end. */
  excerpt(text: string, length: number): string {
    return truncate(this.hide(text.slice(0, length + 16_384)), length);
  }

  /** Hides the secrets that were added, so that `restore` gives the very same text: `${NAME#1}` is its second writing. */
  hideToRestore(text: string): string {
    return this.#hideAdded(text, (name, found) => {
      const at = this.#writings(name).indexOf(found);
      return at > 0 ? `${name}#${at}` : name;
    });
  }

  /** Undoes `hideToRestore`. */
  restore(text: string): string {
    return text.replace(/\$\{(\w+)(?:#(\d+))?\}/g, (whole, name, at = 0) => this.#writings(name)[Number(at)] ?? whole);
  }

  #writings(name: string): string[] {
    const writings =
      this.#savedValues.getWritings(name) ??
      this.#writingsByName.get(name) ??
      [...this.#names].flatMap(([value, own]) => (own === name ? writingsOf(value) : []));
    this.#writingsByName.set(name, writings);
    return writings;
  }

  #hideAdded(text: string, label: (name: string, found: string) => string, fieldName: string = ""): string {
    const partlyHidden = this.#hideKnown(text, label);
    let hidden = "";
    let end = 0;
    for (const { at, value, name } of this.#savedValues.find(partlyHidden, fieldName)) {
      hidden += `${partlyHidden.slice(end, at)}\${${label(name, value)}}`;
      end = at + value.length;
    }
    return hidden + partlyHidden.slice(end);
  }

  #hideKnown(text: string, label: (name: string, found: string) => string): string {
    if (this.#names.size === 0) return text;
    this.#pattern ??= this.#compile();
    const { regex, names } = this.#pattern;
    return text.replace(regex, (found, ...groups) => {
      const name = names[groups.findIndex((group) => group !== undefined)];
      return name === undefined ? found : `\${${label(name, found)}}`;
    });
  }

  #compile(): { regex: RegExp; names: string[] } {
    const forms = [...this.#names]
      .flatMap(([value, name]) => formsOf(value).map((form) => ({ form, name })))
      .sort((a, b) => b.form.length - a.form.length);
    // A name that is already in place is matched first and kept, so hiding twice changes nothing.
    const placed = `\\$\\{(?:${[...this.#names.values()].join("|")}|(?:HIDDEN|ONCEPROOF_)\\w*)(?:#\\d+)?\\}`;
    const regex = new RegExp([placed, ...forms.map(({ form }) => patternOf(form))].join("|"), "g");
    return { regex, names: forms.map(({ name }) => name) };
  }
}
