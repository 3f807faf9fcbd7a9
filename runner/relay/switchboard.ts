import type { Socket } from "node:net";
import type { Answered, Decision, Interceptor, RoundTrip } from "./round-trip.ts";

export type Described = Pick<RoundTrip, "name" | "isSetUp" | "text" | "writes">;

/** One of the target's connections, as its interceptors see it. */
export interface Line {
  open(request: Described): RoundTrip;
  onRequest(trip: RoundTrip): Decision;
  onReply(trip: RoundTrip, answered: Answered): Decision;
}

async function inTurn(decisions: Decision[]): Promise<"pass" | "cut"> {
  for (const decision of decisions) if ((await decision) === "cut") return "cut";
  return "pass";
}

/** Keeps a relay's connections and interceptors, whatever its protocol. */
export class Switchboard {
  readonly #dependency: string;
  readonly #interceptors = new Set<{ interceptor: Interceptor }>();
  readonly #outages = new Set<symbol>();
  readonly #sockets = new Set<Socket>();
  connections = 0;

  constructor(dependency: string) {
    this.#dependency = dependency;
  }

  /** Takes a new connection, or cuts it during an outage. */
  admit(socket: Socket): Line | undefined {
    const connection = ++this.connections;
    socket.on("error", () => socket.destroy());
    if (this.#outages.size > 0) return void socket.destroy();
    this.#sockets.add(socket);
    const closed = new Promise<void>((resolve) => socket.once("close", () => resolve()));
    void closed.then(() => this.#sockets.delete(socket));
    return {
      open: (request) => ({ ...request, dependency: this.#dependency, connection, closed }),
      onRequest: (trip) => this.#ask((one) => one.onRequest?.(trip)),
      onReply: (trip, answered) => this.#ask((one) => one.onReply?.(trip, answered)),
    };
  }

  intercept(interceptor: Interceptor): () => void {
    const entry = { interceptor };
    this.#interceptors.add(entry);
    return () => void this.#interceptors.delete(entry);
  }

  takeDown(): () => void {
    const outage = Symbol();
    this.#outages.add(outage);
    for (const socket of this.#sockets) socket.destroy();
    return () => void this.#outages.delete(outage);
  }

  #ask(question: (interceptor: Interceptor) => Decision | undefined): Decision {
    const decisions = [...this.#interceptors].map(({ interceptor }) => question(interceptor) ?? "pass");
    const first = decisions.find((decision) => decision !== "pass") ?? "pass";
    return typeof first === "string" ? first : inTurn(decisions);
  }
}
