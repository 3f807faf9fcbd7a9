/** One request of a run, as far as counting its sends goes. */
export interface Attempt {
  marker: string;
  /** The app, the path and the key. Requests that share it may send once between them. Absent with no single key. */
  scope?: string;
  /** Calls of one shape make equally many deliveries. */
  shape: string;
  /** The target's time when it went out and when it had ended, in seconds. */
  firstSecond: number;
  lastSecond: number;
}

export interface SecondSend<T extends Attempt> {
  /** The requests that are tied together by a key or a marker, in order. */
  attempts: T[];
  deliveries: number;
  allowed: number;
}

interface Counted {
  deliveries(marker: string): number;
  /** The deliveries of one send. */
  unit(shape: string): number;
}

/** Splits requests into groups that share no marker and no scope. */
function groupsOf<T extends Attempt>(attempts: T[]): T[][] {
  const parents = new Map<string, string>();
  const rootOf = (name: string): string => {
    let root = name;
    while (parents.has(root)) root = parents.get(root) as string;
    return root;
  };
  for (const { marker, scope = marker } of attempts) {
    if (rootOf(marker) !== rootOf(scope)) parents.set(rootOf(marker), rootOf(scope));
  }
  const groups = new Map<string, T[]>();
  for (const attempt of attempts) {
    const root = rootOf(attempt.marker);
    groups.get(root)?.push(attempt) ?? groups.set(root, [attempt]);
  }
  return [...groups.values()];
}

/** The requests that had a right to send: the first under each key, and the first after its lifetime had passed. */
function entitled<T extends Attempt>(group: T[], lifetimeSeconds: number): T[][] {
  const lives: T[][] = [];
  const latest = new Map<string | undefined, T[]>();
  for (const attempt of group) {
    const life = attempt.scope === undefined ? undefined : latest.get(attempt.scope);
    if (life && attempt.lastSecond - (life[0] as T).firstSecond < lifetimeSeconds) life.push(attempt);
    else latest.set(attempt.scope, lives[lives.push([attempt]) - 1] as T[]);
  }
  return lives;
}

/** The groups of requests in which some key was used more than once, each split into the lives of its keys. */
export function repeatedAmong<T extends Attempt>(attempts: T[], lifetimeSeconds: number): T[][][] {
  return groupsOf(attempts.toSorted((a, b) => a.firstSecond - b.firstSecond))
    .map((group) => entitled(group, lifetimeSeconds))
    .filter((lives) => lives.some(({ length }) => length > 1));
}

/** Every case of more deliveries than one send for each key, whatever the scenario was looking for. */
export function secondSends<T extends Attempt>(
  attempts: T[],
  lifetimeSeconds: number,
  counts: Counted,
): SecondSend<T>[] {
  const sum = (numbers: number[]): number => numbers.reduce((all, one) => all + one, 0);
  return repeatedAmong(attempts, lifetimeSeconds).flatMap((lives) => {
    const group = lives.flat().sort((a, b) => a.firstSecond - b.firstSecond);
    const deliveries = sum([...new Set(group.map(({ marker }) => marker))].map(counts.deliveries));
    const allowed = sum(lives.map((life) => life.reduce((most, { shape }) => Math.max(most, counts.unit(shape)), 1)));
    return deliveries > allowed ? [{ attempts: group, deliveries, allowed }] : [];
  });
}
