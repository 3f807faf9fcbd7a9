/** What becomes of a request. With `isServed` the provider does the work first, and so may pay. */
export interface Handling {
  isServed: boolean;
  /** What the client gets in place of the provider's reply. `cut` is the first half of it. */
  gets?: "closed" | "silence" | "cut" | "killed" | { status: number; retryAfter?: number };
  /** The request waits for this before anything is done. */
  after?: Promise<unknown>;
}

export const SERVED: Handling = { isServed: true };
export const REPLY_LOST: Handling = { isServed: true, gets: "closed" };
export const DROPPED: Handling = { isServed: false, gets: "closed" };
export const HUNG: Handling = { isServed: false, gets: "silence" };
export const CUT_OFF: Handling = { isServed: true, gets: "cut" };
export const answered = (status: number, retryAfter?: number): Handling => ({
  isServed: false,
  gets: { status, retryAfter },
});
export const afterTheWork = (handling: Handling): Handling => ({ ...handling, isServed: true });

const ENDINGS = { closed: "connection closed", silence: "no reply", cut: "reply cut off", killed: "client killed" };

/** What the client got, in words. Nothing if it got the provider's own reply. */
export const endingOf = ({ gets }: Handling): string | undefined =>
  typeof gets === "string" ? ENDINGS[gets] : gets && String(gets.status);
