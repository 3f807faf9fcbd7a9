import { type Client, RECONNECT_MS, redisClient } from "./redis-client.ts";

/** How long a new connection has to become ready. */
const HANDSHAKE_MS = 2000;
/** How long a replaced connection stays open, so that commands that were only slow still get their answers. */
const RETIRE_MS = 30_000;

interface Listeners {
  onError(error: unknown): void;
  onReady(): void;
}

/**
 * The connection for commands. The client reconnects when its socket closes, but a socket whose peer has vanished stays
 * open and silent for minutes. So a silent one is replaced, as soon as another is ready.
 */
export class Connection {
  client: Client;
  readonly #url: string;
  readonly #listeners: Listeners;
  readonly #open = new Set<Client>();
  #search: NodeJS.Timeout | undefined;
  #isClosed = false;

  constructor(url: string, listeners: Listeners) {
    this.#url = url;
    this.#listeners = listeners;
    this.client = this.#newClient();
  }

  /** Says that `silent` did not answer in time. */
  replace(silent: Client): void {
    if (silent !== this.client || this.#search || this.#isClosed) return;
    // Tries overlap, since one that began during the outage may be silent too.
    this.#search = setInterval(() => {
      const spare = this.#newClient();
      spare.connect().catch(() => {});
      this.#dropAfter(HANDSHAKE_MS, spare, () => spare !== this.client && !spare.isReady);
    }, RECONNECT_MS).unref();
  }

  close(): void {
    this.#isClosed = true;
    clearInterval(this.#search);
    for (const client of this.#open) this.#drop(client);
  }

  #newClient(): Client {
    const client = redisClient(this.#url);
    let handshake: NodeJS.Timeout | undefined;
    this.#open.add(client);
    client.on("connect", () => {
      handshake = setTimeout(() => this.replace(client), HANDSHAKE_MS).unref();
    });
    client.on("error", (error) => {
      clearTimeout(handshake);
      if (client === this.client) this.#listeners.onError(error);
      // The client sets its own state after it has told its listeners.
      else setImmediate(() => client !== this.client && this.#drop(client));
    });
    return client.on("ready", () => {
      clearTimeout(handshake);
      if (client === this.client || this.#search) this.#use(client);
      else this.#drop(client);
    });
  }

  #use(client: Client): void {
    const old = this.client;
    clearInterval(this.#search);
    [this.client, this.#search] = [client, undefined];
    if (old !== client) this.#dropAfter(RETIRE_MS, old, () => old !== this.client);
    this.#listeners.onReady();
  }

  #dropAfter(ms: number, client: Client, isUnused: () => boolean): void {
    setTimeout(() => isUnused() && this.#drop(client), ms).unref();
  }

  #drop(client: Client): void {
    this.#open.delete(client);
    if (client.isOpen) client.destroy();
  }
}
