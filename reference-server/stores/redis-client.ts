import { isIP } from "node:net";
import { createClient, ErrorReply } from "redis";
import { Problem } from "../../base/problem.ts";
import { backOff } from "./backlog.ts";

export type Client = ReturnType<typeof createClient>;

/** Short, since calls are refused until the next try. A Redis that answers with an error is asked less often. */
export const RECONNECT_MS = 200;
const reconnectStrategy = (failures: number, cause: Error): number =>
  cause instanceof ErrorReply ? backOff(failures) : Math.min(backOff(failures), RECONNECT_MS);

/** A client that is not yet connected. Once it is, it reconnects for as long as it is open. */
export function redisClient(url: string): Client {
  const { protocol, hostname } = new URL(url);
  // A hosted Redis is often found by the name in the TLS handshake. Node sends none unasked, and an address is no name.
  const isAddress = hostname.startsWith("[") || isIP(hostname) !== 0;
  const tls = { tls: true as const, servername: isAddress ? undefined : hostname.replace(/\.$/, "") };
  const socket = { reconnectStrategy, ...(protocol === "rediss:" && tls) };
  try {
    // With no offline queue a call fails at once during an outage, and cannot run long after its caller got a 503.
    return createClient({ url, disableOfflineQueue: true, socket });
  } catch {
    throw new Problem("--store takes redis://USER:PASSWORD@HOST:PORT/NUMBER. Write a % in the password as %25.");
  }
}
