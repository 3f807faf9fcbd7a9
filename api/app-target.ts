import { once } from "node:events";
import { createServer, type IncomingMessage, type Server, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { Server as TlsServer } from "node:tls";
import type { Hooks } from "../runner/target/deployment.ts";

/** What supertest takes: a request listener such as an Express app, a server, or a URL. */
export type InProcessApp = Server | ((request: IncomingMessage, response: ServerResponse) => unknown);

/** Puts an app on a free port for the length of a run. A server that already listens is left as it is. */
export function appTarget(app: InProcessApp): Hooks["start"] {
  return async () => {
    const server = typeof app === "function" ? createServer(app) : app;
    const wasListening = server.listening;
    if (!wasListening) await once(server.listen(0, "127.0.0.1"), "listening");
    const { port, address } = server.address() as AddressInfo;
    return {
      url: `${server instanceof TlsServer ? "https" : "http"}://${address === "::1" ? "[::1]" : "127.0.0.1"}:${port}`,
      async stop() {
        if (wasListening) return;
        server.close().closeAllConnections();
        await once(server, "close");
      },
    };
  };
}
