import { randomInt } from "node:crypto";
import { createSocket } from "node:dgram";
import { once } from "node:events";
import getPort from "get-port";

const HOST = "127.0.0.1";
const CANDIDATES = 20;

export interface Reserved {
  port: number;
  release(): void;
}

/** They are below the ports that the system hands out, any of which might be taken while a target starts or restarts. */
const randomPorts = (): number[] => Array.from({ length: CANDIDATES }, () => randomInt(11_000, 32_000));

/**
 * Finds a free port, which no other run on this machine is given until it is released. A target's port looks free while it
 * starts or restarts, so the UDP port below it is held as a token. The system takes that back if this process dies.
 */
export async function reservePort(candidates: number[] = randomPorts()): Promise<Reserved> {
  const port = await getPort({ host: HOST, port: candidates });
  const holding = new AbortController();
  const token = createSocket({ type: "udp4", signal: holding.signal }).unref();
  try {
    await once(token.bind({ address: HOST, port: port - 1, exclusive: true }), "listening");
    return { port, release: () => holding.abort() };
  } catch (error) {
    holding.abort();
    if (!candidates.includes(port)) throw error;
    return reservePort(candidates.filter((other) => other !== port));
  }
}
