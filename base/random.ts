import { randomInt } from "node:crypto";
export const MARKER_LENGTH = 16;
export const ALPHABET = "abcdefghijklmnopqrstuvwxyz0123456789";

// Targets remember keys for a day, so nothing here follows the seed: two runs must never share a key or a marker.

export function randomWord(length: number, alphabet: string = ALPHABET): string {
  let word = "";
  while (word.length < length) word += alphabet[randomInt(alphabet.length)];
  return word;
}

/** It starts with a letter and ends in a digit, so that it is never read as a number or as a plain word. */
export function newMarker(): string {
  return randomWord(1, ALPHABET.slice(0, 26)) + randomWord(MARKER_LENGTH - 2) + randomInt(10);
}
