/** Nothing can be judged until the user fixes something. The message says what is wrong and how to fix it. */
export class Problem extends Error {
  override name = "Problem";
}

/** The most telling words of whatever was thrown. */
export function reasonOf(error: unknown): string {
  if (error instanceof AggregateError && error.errors.length > 0) return reasonOf(error.errors[0]);
  return error instanceof Error ? error.message || error.name : String(error);
}
