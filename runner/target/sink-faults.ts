import type { Habits } from "./aliases.ts";

/**
 * The fault that a delivery meets. Only under "failed" is the work not done. After the work, a number is the 5xx
 * status of the response, "cut" closes the connection, and "silent" never responds.
 */
export type Ending = "sent" | "failed" | "cut" | "silent" | number;

export interface Steering {
  ending: Ending;
  /** The delivery stays in flight until this resolves. The result, if there is one, replaces `ending`. */
  after?: Promise<Ending | undefined>;
}

/** What the sink knows of one marker, and the faults that its deliveries are to meet. */
export interface Watch {
  /** Is asked about every delivery that has no other call in it. */
  steer?(route: string, hasForwardedKey: boolean): Steering | undefined;
  /** The start of the first delivery. */
  content?: Buffer;
  /** Decides what becomes of the next delivery, and of no later one. */
  next?(delivery: number, isAlone: boolean, gone: Promise<void>): Promise<void>;
  /** Every delivery meets this fault for as long as it is set. */
  fault?: Ending;
  /** How many of its deliveries have been answered with `refusalStatus`. */
  refusalCount: number;
  /** Its `before` requests are under way, and what they send is not the call's. */
  isMuted?: boolean;
  habits?: Habits;
}

/** Returns the fault for a delivery to `route` that belongs to the calls in `watches`, if all of them are to meet it. */
export function chooseSteering(
  [first, ...others]: Watch[],
  route: string,
  hasForwardedKey: boolean,
): Steering | undefined {
  const steering = others.length === 0 ? first?.steer?.(route, hasForwardedKey) : undefined;
  const ending = first?.fault;
  return steering ?? (ending && others.every(({ fault }) => fault === ending) ? { ending } : undefined);
}
