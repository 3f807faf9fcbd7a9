import { Problem } from "../../base/problem.ts";
import { HttpClient, type Incoming, type Outgoing } from "../http/client.ts";
import type { OpenRelay } from "../relay/open.ts";
import type { Relay } from "../relay/round-trip.ts";

/** Refuses to go on with a relay that the target passes by, since no fault there would reach it. */
export function checkUsed(relays: OpenRelay[], isStarted: boolean): void {
  const unused = relays.find((relay) => !relay.wasUsed());
  if (!unused) return;
  const { name, url } = unused;
  const advice = isStarted
    ? `It must take that address from $${name}, and \`start\` must not set that variable itself.`
    : `Point it at the relay's port, ${new URL(url).port}.`;
  throw new Problem(
    `The target has made no connection through the relay for ${name}. ${advice} ` +
      `If this operation does not use ${name}, take it out of \`dependencies\`.`,
  );
}

/** Sends through `inner`, and rejects every request with the reason of `signal` once that has aborted. */
class AbortableHttpClient extends HttpClient {
  readonly #inner: HttpClient;
  readonly #signal: AbortSignal;

  constructor(inner: HttpClient, signal: AbortSignal) {
    super();
    this.#inner = inner;
    this.#signal = signal;
  }

  override send(outgoing: Outgoing): Promise<Incoming> {
    const signal = AbortSignal.any(outgoing.signal ? [this.#signal, outgoing.signal] : [this.#signal]);
    return this.#inner.send({ ...outgoing, signal });
  }

  override closeIdle(): Promise<void> {
    return this.#inner.closeIdle();
  }
}

/**
 * Runs `test` on `deployment`. If a relay fails, its requests are aborted, and the result is that relay's `Problem`
 * whatever `test` concludes, since the target then lost a connection through no fault of its own.
 */
export async function runUntilRelayFails<Deployment extends { relays: Relay[]; http: HttpClient }, Result>(
  deployment: Deployment,
  test: (deployment: Deployment) => Promise<Result>,
): Promise<Result> {
  if (deployment.relays.length === 0) return test(deployment);
  const signal = AbortSignal.any(deployment.relays.map(({ failureSignal }) => failureSignal));
  const http = new AbortableHttpClient(deployment.http, signal);
  return test({ ...deployment, http }).finally(() => signal.throwIfAborted());
}
