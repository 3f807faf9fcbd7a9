import { randomUUID } from "node:crypto";
import { tolerances } from "../config/tolerances.ts";

/** One of onceproof's own connections to Redis, which bypasses the relay. It never reconnects. */
export interface RedisConnection {
  readonly id: string;
  /** Commands are written in the order of the calls. Strings in the response are Buffers. */
  send<Response = number>(command: string, ...args: (string | Buffer)[]): Promise<Response>;
  monitor(onLine: (line: string) => void): Promise<void>;
  onError(listener: (error: unknown) => void): void;
  close(): void;
}

export async function connectRedis(url: string, database: number): Promise<RedisConnection> {
  const { createClient, RESP_TYPES } = await import("redis");
  const client = createClient({
    url: Object.assign(new URL(url), { pathname: `/${database}`, search: "" }).href,
    socket: { reconnectStrategy: false, connectTimeout: tolerances.reachMs },
  });
  const close = (): void => {
    if (client.isOpen) client.destroy();
  };
  try {
    await client.on("error", close).connect();
  } catch (error) {
    close();
    throw error;
  }
  const typeMapping = { [RESP_TYPES.BLOB_STRING]: Buffer };
  return {
    id: randomUUID(),
    send: (command, ...args) => client.sendCommand([command, ...args], { typeMapping }),
    monitor: (onLine) => client.monitor(onLine),
    onError: (listener) => void client.on("error", listener),
    close,
  };
}
