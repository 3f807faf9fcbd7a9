import { once } from "node:events";
import { createServer, get, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { randomWord } from "../../base/random.ts";
import { tolerances } from "../config/tolerances.ts";
import type { Inbound, Logged, Provider } from "./provider.ts";

export interface ProviderServer {
  url: string;
  pay: Provider["pay"];
  /** Resolves once every request that has been sent so far has been taken. */
  drain(): Promise<void>;
  stop(): Promise<void>;
}

function write({ answer, handling }: Logged, response: ServerResponse): void {
  if (!answer) return void response.destroy();
  const body = Buffer.from(answer.body);
  response.writeHead(answer.status, { ...answer.headers, "content-length": body.length });
  if (handling.gets !== "cut") response.end(body);
  else response.write(body.subarray(0, body.length / 2), () => response.destroy());
}

async function inbound(request: IncomingMessage): Promise<Inbound> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of request) {
    size += chunk.length;
    if (size > tolerances.deliveryBytes) throw new Error("the body is too large");
    chunks.push(chunk);
  }
  const { method = "", url = "", headers } = request;
  return { method, url, headers: headers as Inbound["headers"], text: Buffer.concat(chunks).toString() };
}

/** Puts a drill's provider on loopback. */
export async function serveProvider(provider: Provider): Promise<ProviderServer> {
  const drainPath = `/${randomWord(12)}`;
  const server = createServer({ keepAliveTimeout: tolerances.idleConnectionMs }, async (message, response) => {
    const closed = new Promise<void>((resolve) => response.once("close", resolve));
    const request = await inbound(message).catch(() => undefined);
    if (!request) return void response.destroy();
    if (request.url === drainPath) return void response.end();
    try {
      write(await provider.handle(request, closed), response);
    } catch (error) {
      provider.defect ??= error;
      response.destroy();
    }
  });
  await once(server.listen({ port: 0, host: "127.0.0.1", backlog: 4096 }), "listening");
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return {
    url,
    // Connections are accepted in order, so one more is answered only after those before it have been read.
    drain: async () => void (await once(get(url + drainPath, { agent: false }), "response"))[0].resume(),
    pay: provider.pay,
    stop: () => new Promise((resolve) => server.close(() => resolve()).closeAllConnections()),
  };
}
