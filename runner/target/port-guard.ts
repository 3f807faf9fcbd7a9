import { HttpClient, type Incoming, type Outgoing } from "../http/client.ts";
import type { StartedTarget } from "./started.ts";

/** An HTTP client that sends nothing to a started target's origin once another program listens there. */
export class PortGuardedClient extends HttpClient {
  guardedTargets: StartedTarget[] = [];

  override async send(outgoing: Outgoing): Promise<Incoming> {
    const { origin } = new URL(outgoing.url);
    for (const target of this.guardedTargets) if (target.origin === origin) await target.checkPortOwner();
    return super.send(outgoing);
  }
}
