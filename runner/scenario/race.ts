import { setTimeout as sleep } from "node:timers/promises";
import { tolerances } from "../config/tolerances.ts";
import type { Caller } from "../http/caller.ts";
import type { Link } from "../http/link.ts";
import type { Call, Reply } from "./call.ts";
import { BrokenConnection, Untested } from "./endings.ts";

export interface RaceReply extends Reply {
  /** When the request's last byte was written, on the scale of `performance.now()`. */
  releasedAtMs: number;
}

/**
 * Sends calls of one app so that they arrive together: all connect and write, and then all write their last byte. It
 * returns the replies of those whose connections held, since a small accept queue may have no room for them all.
 */
export async function race(link: Link, wanted: [Call, ...Call[]]): Promise<RaceReply[]> {
  const { pacer } = link.callers[wanted[0].fields.app] as Caller;
  const calls = wanted.slice(0, Math.max(2, Math.floor(pacer.budget / 2)));
  if (pacer.budget < 2) throw new Untested("A race needs a `rateLimit` of at least 2 requests.");
  await Promise.all(calls.map((call) => call.prepare()));
  const done = await pacer.take("timed", calls.length);

  let missing = calls.length;
  let open = (): void => {};
  const opened = new Promise<void>((resolve) => {
    open = resolve;
  });
  // A server with a short accept queue lets the rest connect only once the first have been served.
  const timer = setTimeout(open, tolerances.gatherMs);
  const gate = (): Promise<void> => {
    // The short rest lets the target read every head, so that only the last bytes are left for it to see.
    if (--missing === 0) setTimeout(open, tolerances.readHeadsMs);
    return opened;
  };
  try {
    const apartMs = link.keepsAlive ? 0 : tolerances.gentleConnectMs;
    let broken: unknown;
    const enter = async (call: Call, at: number): Promise<RaceReply[]> => {
      if (apartMs > 0) await sleep(at * apartMs);
      let releasedAtMs: number | undefined;
      const timedGate = (): Promise<void> => {
        // This callback is registered just before the caller's, which writes the byte, so it also runs just before that.
        void opened.then(() => {
          releasedAtMs = performance.now();
        });
        return gate();
      };
      try {
        const reply = await call.send(`racer ${at + 1}`, { isTimed: true, gate: timedGate });
        // A request without a body has no gate, and is written at once.
        return [{ ...reply, releasedAtMs: releasedAtMs ?? reply.at }];
      } catch (error) {
        if (!(error instanceof BrokenConnection)) throw error;
        broken = error;
        return [];
      }
    };
    const replies = (await Promise.all(calls.map(enter))).flat();
    if (replies.length === 0) throw broken;
    return replies;
  } finally {
    clearTimeout(timer);
    open();
    done();
  }
}
