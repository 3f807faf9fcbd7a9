/** The scenario cannot be judged. The message says why, and what would test it. */
export class Untested extends Error {}

/**
 * Something went wrong that a busy machine or a bad moment could explain, so the scenario is tried once more. If it
 * happens again, it is a failure where `expected` is given, and leaves the scenario untested where it is not.
 */
export class TryAgain extends Error {
  readonly expected: string | undefined;
  /** The ids of the requests that show it. */
  readonly requests: number[];

  constructor(seen: string, expected?: string, requests: number[] = []) {
    super(seen);
    this.expected = expected;
    this.requests = requests;
  }
}

/** The connection was reset or closed, as happens when a target's accept queue is full. */
export class BrokenConnection extends TryAgain {}

/** A request of `setup` or `before` failed, so the call was not made. */
export class NotPrepared extends TryAgain {
  /** The target refused that request, or its reply lacked a value. It did not just fail to answer. */
  readonly isRefusal: boolean;
  /** The request was one of `setup`. */
  readonly isSetup: boolean;

  constructor(seen: string, isRefusal: boolean, isSetup: boolean) {
    super(seen);
    this.isSetup = isSetup;
    this.isRefusal = isRefusal;
  }
}

/** The target lacks what the rule is about, so the rule is not applicable. */
export class Absent extends Untested {}
