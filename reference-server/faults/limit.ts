import { type Limiter, limiter } from "../limit.ts";
import type { Replacement } from "../parts.ts";
import type { Store } from "../store.ts";
import type { Fault } from "./fault.ts";

/** Only calls with a key that is new use up the limit. */
const freeRepeats =
  (isLimited: boolean): Replacement =>
  (clean, { rateLimit }) => {
    const known = new Set<unknown>();
    const windows = new Map<string, { count: number; until: number }>();
    const counting: Store["count"] = async (name, windowMs) => {
      const { count, resetMs } = await clean.store.count(name, windowMs);
      windows.set(name, { count, until: Date.now() + resetMs });
      return { count, resetMs };
    };
    const looking: Store["count"] = async (name) => {
      const { count, until } = windows.get(name) ?? { count: 0, until: 0 };
      return { count: until > Date.now() ? count : 0, resetMs: until - Date.now() };
    };
    const [forNewKeys, looked] = [counting, looking].map((count) => limiter({ ...clean.store, count }, rateLimit)) as [
      Limiter,
      Limiter,
    ];
    const forRepeats: Limiter = isLimited ? looked : (app) => looked(app).catch(() => ({}));
    return {
      handle(parts, request) {
        const key = request.headers["idempotency-key"];
        const isRepeat = key !== undefined && known.has(key);
        known.add(key);
        return clean.handle({ ...parts, limit: isRepeat ? forRepeats : forNewKeys }, request);
      },
    };
  };

export const limitFaults: Fault[] = [
  {
    name: "repeats-unlimited",
    rule: "limit.repeat",
    about: "Repeats are answered before the rate limiter runs",
    replace: freeRepeats(false),
  },
  {
    name: "repeats-uncounted",
    rule: "limit.repeat",
    about: "Repeats are refused over the limit, and use none of it",
    replace: freeRepeats(true),
  },
];
