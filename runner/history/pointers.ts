const INDEX = /\/\d+(?=\/|$)/g;

/** A JSON pointer with `*` for each index, which names one field of every item. */
export const inEveryItem = (pointer: string): string => pointer.replace(INDEX, "/*");

/** The items of lists that a place is in, outermost first. */
export function itemsAround(pointer: string): string[] {
  return [...pointer.matchAll(INDEX)].map(({ index, 0: step }) => pointer.slice(0, index + step.length));
}
