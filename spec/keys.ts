import { randomInt, randomUUID } from "node:crypto";
import { ALPHABET, randomWord } from "../base/random.ts";
import type { Contract } from "./contract.ts";

/** What follows the prefix in a Stripe id. A receiver's column need not hold more. */
const ID_CHARACTERS = 24;

/** Makes new keys. Left to itself, each is one that no correct server refuses. */
export function keyMaker(contract: Contract): (length?: number) => string {
  const { format, prefix = "", minLength = 0, maxLength = Number.POSITIVE_INFINITY } = contract.key;
  const alphabet = keyCharacters(contract).allowed.filter((one) => ALPHABET.includes(one));
  const letters = alphabet.filter((one) => one >= "a").join("");
  const ordinary = (): number =>
    Math.max(minLength, Math.min(maxLength, prefix ? prefix.length + ID_CHARACTERS : randomInt(24, 41)));
  return (length) =>
    length === undefined && format === "uuid"
      ? prefix + randomUUID()
      : prefix + randomWord(1, letters) + randomWord((length ?? ordinary()) - prefix.length - 1, alphabet.join(""));
}

/** The printable ASCII characters that a contract allows in a key, and those that it does not. */
export function keyCharacters({ key }: Contract): { allowed: string[]; refused: string[] } {
  const printable = Array.from({ length: 95 }, (_, at) => String.fromCharCode(32 + at));
  const pattern = new RegExp(`[${key.characters ?? "a-z0-9"}]`);
  return {
    allowed: printable.filter((character) => pattern.test(character)),
    refused: key.characters === undefined ? [] : printable.filter((character) => !pattern.test(character)),
  };
}
