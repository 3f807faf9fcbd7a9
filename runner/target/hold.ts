/** A delivery or a step, kept waiting. */
export interface Hold {
  /** Resolves when it has arrived: with false if it shared a request with other calls, and was let through. */
  reached: Promise<boolean>;
  /** Resolves if the target stops waiting for it. */
  abandoned: Promise<void>;
  release(): void;
}

/** The holder's side of a hold. */
export interface Keeper {
  letThrough(): void;
  /** Resolves on release, or once the target is `gone`. `onEnd` is told which, before anyone else. */
  keep(gone: Promise<unknown>, onEnd: (wasAbandoned: boolean) => void): Promise<void>;
}

function signal<T = void>(): [Promise<T>, (value: T) => void] {
  let give = (_: T): void => {};
  const given = new Promise<T>((resolve) => {
    give = resolve;
  });
  return [given, give];
}

export function newHold(onRelease: () => void): [Hold, Keeper] {
  const [[reached, reach], [abandoned, abandon], [released, free]] = [signal<boolean>(), signal(), signal()];
  const release = (): void => {
    onRelease();
    free();
  };
  const keep: Keeper["keep"] = async (gone, onEnd) => {
    reach(true);
    const wasAbandoned = (await Promise.race([released, gone.then(() => true)])) ?? false;
    onEnd(wasAbandoned);
    if (wasAbandoned) abandon();
  };
  return [
    { reached, abandoned, release },
    { letThrough: () => reach(false), keep },
  ];
}
