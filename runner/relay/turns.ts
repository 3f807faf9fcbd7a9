import { tolerances } from "../config/tolerances.ts";
import type { Protocol, Reply, Request } from "./protocol.ts";

/** A handshake record, or Postgres's request for TLS. */
const isTlsHandshake = (bytes: Buffer): boolean => /^(1603|0000000804d2162f)/.test(bytes.toString("hex", 0, 8));

/**
 * Any protocol. A turn is what the target sends until the dependency answers, or until it pauses. All turns have one
 * name, so a call's turns are told apart by their number in that call, whatever the connection carried before.
 */
export class Turns implements Protocol {
  #spokeAt = Number.NEGATIVE_INFINITY;

  request(bytes: Buffer): Request {
    const goesOn = performance.now() - this.#spokeAt < tolerances.turnPauseMs;
    this.#spokeAt = performance.now();
    if (goesOn) return { length: bytes.length, reply: "none" };
    const trip = { name: "turn", isSetUp: isTlsHandshake(bytes), text: bytes.toString(), writes: [] };
    return { length: bytes.length, reply: "optional", trip };
  }

  reply(bytes: Buffer): Reply {
    return { length: this.unasked(bytes), isInTransaction: false };
  }

  unasked(bytes: Buffer): number {
    this.#spokeAt = Number.NEGATIVE_INFINITY;
    return bytes.length;
  }
}
