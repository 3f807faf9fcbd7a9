import { tolerances } from "../config/tolerances.ts";
import type { Decision, Interceptor, RoundTrip } from "../relay/round-trip.ts";

/** Why a held write was released. `diverged`: the other process sent a different write, or exited. */
type ReleaseReason = "paired" | "diverged" | "timeout";

interface HeldWrite {
  trip: RoundTrip;
  reason?: ReleaseReason;
  release(): void;
}

const getSignature = ({ name, writes }: RoundTrip): string => JSON.stringify([name, writes]);

/**
 * Holds each Redis write until another connection sends one too. When two writes are paired, both processes have
 * finished the reads before them, which is the interleaving that breaks a check-then-write.
 */
export class WriteBarrier implements Interceptor {
  readonly #writes: HeldWrite[] = [];
  readonly #loadMs: number;
  #isOpen = false;

  /** The first write waits `loadMs` longer, since the other process may still be loading. */
  constructor(loadMs: number) {
    this.#loadMs = loadMs;
  }

  onRequest(trip: RoundTrip): Decision {
    if (this.#isOpen || trip.writes.length === 0) return "pass";
    const peer = this.#writes.find((write) => !write.reason && write.trip.connection !== trip.connection);
    if (peer) {
      peer.reason = getSignature(peer.trip) === getSignature(trip) ? "paired" : "diverged";
      this.#writes.push({ ...peer, trip });
      peer.release();
      return "pass";
    }
    return new Promise((resolve) => {
      const limitMs = tolerances.workersMeetMs + (this.#writes.length === 0 ? this.#loadMs : 0);
      const timer = setTimeout(() => this.open("timeout"), limitMs);
      const release = (): void => {
        clearTimeout(timer);
        resolve("pass");
      };
      this.#writes.push({ trip, release });
    });
  }

  /** Releases the held writes, and holds no more. */
  open(reason: Exclude<ReleaseReason, "paired">): void {
    this.#isOpen = true;
    for (const write of this.#writes) {
      write.reason ??= reason;
      write.release();
    }
  }

  /** Whether both processes contended for the write that stored `key`, or for an earlier one that excluded the loser. */
  wasContended(key: string): boolean {
    const index = this.#writes.findIndex(({ trip }) => trip.text.includes(key));
    const reason = this.#writes[index]?.reason;
    const followsPairedWrite = this.#writes.slice(0, index).some((write) => write.reason === "paired");
    return reason === "paired" || (reason === "diverged" && followsPairedWrite);
  }
}
