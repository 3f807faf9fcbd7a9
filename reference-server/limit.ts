import type { App } from "./apps.ts";
import { Refusal } from "./http.ts";
import type { Records } from "./store.ts";

export interface RateLimit {
  requests: number;
  seconds: number;
}

const DEFAULT_RATE_LIMIT: RateLimit = { requests: 1000, seconds: 2 };

/** Counts a call, and returns the headers that say what is left. Past the limit it refuses the call. */
export type Limiter = (app: App) => Promise<Record<string, string>>;

export function limiter(records: Records, limit: RateLimit | false = DEFAULT_RATE_LIMIT): Limiter {
  if (!limit) return async () => ({});
  return async (app) => {
    const { count, resetMs } = await records.count(app.id, limit.seconds * 1000);
    const headers = { "x-ratelimit-remaining": String(Math.max(0, limit.requests - count)) };
    if (count <= limit.requests) return headers;
    const retry = { ...headers, "retry-after": String(Math.max(1, Math.ceil(resetMs / 1000))) };
    throw new Refusal({ status: 429, headers: retry, text: "This app is over its rate limit." });
  };
}
