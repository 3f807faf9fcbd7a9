import type { Reply } from "../http.ts";
import { encodeEntry, getIndexName, getLedgerName, type Ledger } from "../ledger.ts";
import type { JobQueue } from "../queue.ts";
import type { Claim, Store } from "../store.ts";
import { Waiters } from "./waiters.ts";

const SWEEP_EVERY_MS = 1000;

/** A map whose values expire. All share one lifetime, so the oldest come first and a sweep stops at the first live one. */
class Expiring<T extends { until: number }> extends Map<string, T> {
  live(name: string, now: number): T | undefined {
    const value = this.get(name);
    if (value === undefined || value.until > now) return value;
    this.delete(name);
    return undefined;
  }

  sweep(now: number): void {
    for (const name of this.keys()) if (this.live(name, now)) return;
  }
}

/** One flat string takes half the memory of a reply's objects. No header has a line end in it. */
const pack = ({ status, headers, body }: Reply): string => [status, JSON.stringify(headers), body].join("\n");

function unpack(text: string): Reply {
  const [status, headers = "", ...body] = text.split("\n");
  return { status: Number(status), headers: JSON.parse(headers), body: body.join("\n") };
}

export interface MemoryStore extends Store {
  /** How many keys and records it holds, swept or not. */
  size(): number;
}

/** A store for one process. `clock` gives the time in milliseconds. */
export function memoryStore(clock: () => number = Date.now): MemoryStore {
  const keys = new Expiring<{ fingerprint: string; token: string; until: number; reply: string | undefined }>();
  const values = new Expiring<{ value: string; until: number }>();
  const windows = new Expiring<{ count: number; until: number }>();
  const lists = new Map<string, string[]>();
  const positionsByToken = new Map<string, number>();
  const queuedJobIds = new Set<string>();
  const waiters = new Waiters();
  const closeController = new AbortController();

  let offsetMs = 0;
  const now = (): number => clock() + offsetMs;
  const sweep = (): void => {
    for (const map of [keys, values]) map.sweep(now());
  };
  const sweeper = setInterval(sweep, SWEEP_EVERY_MS).unref();

  const settle = async ({ id, token }: Claim, reply?: Reply): Promise<void> => {
    const entry = keys.get(id);
    if (entry?.token !== token) return;
    if (reply) Object.assign(entry, { reply: pack(reply), token: "" });
    else keys.delete(id);
    waiters.wake(id);
  };

  const putValue = async (name: string, value: string, keepMs: number): Promise<void> => {
    values.delete(name);
    values.set(name, { value, until: now() + keepMs });
  };
  const getValue = async (name: string): Promise<string | undefined> =>
    queuedJobIds.has(name) ? "queued" : values.live(name, now())?.value;

  // The worker that enqueued a job is the only one that can run it, so the queue keeps just the stats.
  const queue: JobQueue = {
    isDurable: false,
    closeSignal: closeController.signal,
    enqueueJob: async ({ id }) => void queuedJobIds.add(id),
    beginJob: async () => true,
    requeueJob: async () => {},
    finishJob({ job }, result, keepMs) {
      queuedJobIds.delete(job.id);
      return putValue(job.id, result, keepMs);
    },
    getStatus: getValue,
  };

  const appendToList = (name: string, value: string): number => {
    const list = lists.get(name) ?? [];
    lists.set(name, list);
    return list.push(value);
  };
  const ledger: Ledger = {
    async addPayout(payout) {
      const position = appendToList(getLedgerName(payout.appId), encodeEntry(payout, "unknown"));
      appendToList(getIndexName(payout.appId, payout.reference), String(position));
      positionsByToken.set(payout.token, position);
      return position;
    },
    async resolvePayout(payout, status) {
      const position = positionsByToken.get(payout.token);
      const entries = lists.get(getLedgerName(payout.appId));
      positionsByToken.delete(payout.token);
      if (position && entries) entries[position - 1] = encodeEntry(payout, status);
    },
  };

  return {
    queue,
    ledger,
    async claim({ id, fingerprint, token }, keepMs) {
      const time = now();
      const entry = keys.live(id, time);
      if (entry) {
        return {
          fingerprint: entry.fingerprint,
          ageMs: keepMs - (entry.until - time),
          reply: entry.reply ? unpack(entry.reply) : undefined,
        };
      }
      keys.set(id, { fingerprint, token, until: time + keepMs, reply: undefined });
      return undefined;
    },
    finish: settle,
    release: (claim) => settle(claim),
    async settled(id, timeoutMs) {
      const entry = keys.live(id, now());
      if (entry && !entry.reply) await waiters.wait(id, timeoutMs);
    },
    async count(name, windowMs) {
      const time = now();
      const window = windows.live(name, time) ?? { count: 0, until: time + windowMs };
      windows.set(name, window);
      return { count: ++window.count, resetMs: window.until - time };
    },
    put: putValue,
    get: getValue,
    range: async (name, start, count) => lists.get(name)?.slice(start, start + count) ?? [],
    async advance(ms) {
      offsetMs += ms;
      sweep();
      return offsetMs;
    },
    async flush() {},
    async close() {
      clearInterval(sweeper);
      closeController.abort();
      waiters.wakeAll();
    },
    size: () => keys.size + values.size,
  };
}
