import type { Found } from "./find.ts";

const MAX_VALUES = 20_000;
const MAX_LENGTH = 4096;
const WORD = /[\w-]{8,}/g;

/**
 * The secrets that turned up in texts. Each gets a number, so that a report still shows which two were the same, and
 * is known again where it stands with no name. They are looked up by word, so no pattern grows with their count.
 */
export class Sightings {
  readonly #numbers = new Map<string, number>();
  /** By its longest word, a value and where in it that word is. */
  readonly #byWord = new Map<string, { value: string; offset: number }>();

  nameOf(value: string): string {
    if (!this.#numbers.has(value) && this.#numbers.size < MAX_VALUES && value.length <= MAX_LENGTH) {
      // The copy lets go of the whole text, which a slice would keep alive.
      this.#remember(Buffer.from(value).toString());
    }
    const number = this.#numbers.get(value);
    return number === undefined ? "HIDDEN" : `HIDDEN_${number}`;
  }

  #remember(value: string): void {
    this.#numbers.set(value, this.#numbers.size + 1);
    const [word] = [...value.matchAll(WORD)].sort((a, b) => b[0].length - a[0].length);
    // A value that is plain words may stand elsewhere by chance.
    const isPlain = value.length < 24 && !/\d|[a-z][A-Z]/.test(value);
    if (word && !isPlain) this.#byWord.set(word[0], { value, offset: word.index });
  }

  findIn(text: string): Found[] {
    if (this.#byWord.size === 0) return [];
    const found: Found[] = [];
    for (const { 0: word, index } of text.matchAll(WORD)) {
      const known = this.#byWord.get(word);
      const at = index - (known?.offset ?? 0);
      if (known && at >= 0 && text.startsWith(known.value, at)) found.push({ at, value: known.value });
    }
    return found;
  }
}
