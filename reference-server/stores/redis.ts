import { reasonOf } from "../../base/problem.ts";
import type { Reply } from "../http.ts";
import { type Claim, type Store, StoreDown } from "../store.ts";
import { Backlog } from "./backlog.ts";
import { Leases } from "./leases.ts";
import { Causes, isTurnedDown } from "./redis-causes.ts";
import { type Client, redisClient } from "./redis-client.ts";
import { BACKLOG, type RedisCommands } from "./redis-commands.ts";
import { Connection } from "./redis-connection.ts";
import { createRedisLedger } from "./redis-ledger.ts";
import { RedisQueue } from "./redis-queue.ts";
import { ENQUEUED_CHANNEL } from "./redis-queue-scripts.ts";
import { CHANNEL, CLAIM, CLOCK, COUNT, keysOf, LEASE_MS, PREFIX, RENEW, SETTLE } from "./redis-scripts.ts";
import { Waiters } from "./waiters.ts";

const COMMAND_TIMEOUT_MS = 2000;

class NoAnswer extends Error {}

/** A paused Redis keeps its connections open and says nothing, so every command has a deadline. */
function withDeadline<T>(command: Promise<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => reject(new NoAnswer("no answer in time")), COMMAND_TIMEOUT_MS);
    command.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}

/** A store that replicas share. It starts even if Redis is down. `onOutage` hears each cause of an outage once. */
export async function redisStore(url: string, onOutage: (reason: string) => void = () => {}): Promise<Store> {
  const subscriber = redisClient(url);
  const causes = new Causes(url, onOutage);
  const waiters = new Waiters();
  const backlog = new Backlog();
  const connection = new Connection(url, {
    onError: (error) => causes.note(error),
    onReady() {
      void backlog.retry();
      leases.renewAll();
    },
  });

  const timely = <T>(command: (redis: Client) => Promise<T>): Promise<T> => {
    const { client } = connection;
    return withDeadline(command(client)).catch((cause) => {
      causes.note(cause);
      if (cause instanceof NoAnswer) connection.replace(client);
      throw new StoreDown(reasonOf(cause), { cause });
    });
  };

  const run = (script: string, keys: string[], ...values: (string | number)[]): Promise<unknown> =>
    timely((redis) => redis.eval(script, { keys, arguments: values.map(String) }));
  const leases = new Leases<Claim>(async ({ id, token }) => (await run(RENEW, keysOf(id), token)) === 1, LEASE_MS / 3);

  const commands: RedisCommands = {
    runCommand: timely,
    runScript: run,
    async tryWrite(write, onUnconfirmed) {
      const mayArrive = connection.client.isReady;
      try {
        return await write();
      } catch (error) {
        if (mayArrive && !isTurnedDown((error as Error).cause)) onUnconfirmed();
        throw error;
      }
    },
    async writeWithRetry(write, backlogLimit = BACKLOG) {
      const isKept = await backlog.write(write, backlogLimit);
      if (!isKept)
        causes.note('too many writes wait for it, so some keys will answer "outcome unknown" until they expire');
      return isKept;
    },
  };
  const queue = new RedisQueue(commands, (token) => leases.end(token));

  const wake = (id: string): void => waiters.wake(id);
  const requestScan = (): void => queue.requestScan();
  const listen = async (): Promise<void> => {
    await Promise.all([subscriber.subscribe(CHANNEL, wake), subscriber.subscribe(ENQUEUED_CHANNEL, requestScan)]);
    // Messages may have been missed while it was away, so every waiter asks again, and so does the queue.
    waiters.wakeAll();
    requestScan();
  };
  subscriber.on("error", () => {}).on("ready", () => listen().catch(() => {}));
  // A missing password shows only when a command is refused.
  const greet = (): Promise<unknown> => timely((redis) => redis.get(CLOCK));
  const subscribed = subscriber
    .connect()
    .then(listen)
    .catch(() => {});
  await withDeadline(Promise.all([connection.client.connect().then(greet), subscribed])).catch((error) => {
    if (!connection.client.isReady && !causes.isAnyKnown) causes.note(error);
  });

  /** If Redis is away, the caller goes on and the backlog keeps trying: until then, the key safely stays in flight. */
  const settle = async ({ id, token }: Claim, reply?: Reply, limit: number = BACKLOG): Promise<void> => {
    const values = reply ? [token, id, JSON.stringify(reply)] : [token, id];
    const write = (): Promise<void> => run(SETTLE, keysOf(id), ...values).then(() => leases.end(token));
    if (!(await commands.writeWithRetry(write, limit))) leases.end(token);
  };

  return {
    queue,
    ledger: createRedisLedger(commands),
    async claim(claim, keepMs) {
      const mayArrive = connection.client.isReady;
      const values = [claim.fingerprint, claim.token, String(Math.ceil(keepMs))];
      const answer = connection.client.eval(CLAIM, { keys: keysOf(claim.id), arguments: values });
      try {
        const entry = await timely(() => answer);
        if (!entry) {
          // Only a write shows that an outage is over: a Redis that is read-only or full still answers reads.
          causes.forget();
          leases.keep(claim);
          return undefined;
        }
        const [fingerprint, ageMs, reply, silentHolder] = entry as [string, number, string | null, string | null];
        // A holder in this process lives, whatever became of its lease.
        if (silentHolder && !leases.has(silentHolder)) return { fingerprint, ageMs, isAbandoned: true };
        return { fingerprint, ageMs, reply: reply ? (JSON.parse(reply) as Reply) : undefined };
      } catch (error) {
        // The claim may still land, with no call behind it. Nothing was sent, so it is safe to take it back.
        const takeBack = (): Promise<void> => settle(claim, undefined, BACKLOG / 2);
        if (mayArrive && !isTurnedDown((error as Error).cause)) void takeBack();
        // On a connection that has been replaced, it may even land after that.
        answer.then((entry) => (entry ? undefined : takeBack())).catch(() => {});
        throw error;
      }
    },
    finish: (claim, reply) => settle(claim, reply),
    release: (claim) => settle(claim),
    async settled(id, timeoutMs) {
      // Listening comes before looking, so that a finish between the two is not missed.
      const woken = waiters.wait(id, timeoutMs);
      if (!(await timely((redis) => redis.hExists(`${PREFIX}key:${id}`, "token")))) waiters.wake(id);
      await woken;
    },
    async count(name, windowMs) {
      const [count, resetMs] = (await run(COUNT, [`${PREFIX}count:${name}`], Math.ceil(windowMs))) as [number, number];
      return { count, resetMs };
    },
    async put(name, value, keepMs) {
      await timely((redis) =>
        redis.set(`${PREFIX}value:${name}`, value, { expiration: { type: "PX", value: Math.ceil(keepMs) } }),
      );
    },
    get: async (name) => (await timely((redis) => redis.get(`${PREFIX}value:${name}`))) ?? undefined,
    range: (list, start, count) => timely((redis) => redis.lRange(`${PREFIX}list:${list}`, start, start + count - 1)),
    advance: (ms) => timely((redis) => redis.incrBy(CLOCK, Math.round(ms))),
    flush: () => backlog.landed(),
    async close() {
      backlog.close();
      leases.close();
      queue.close();
      waiters.wakeAll();
      connection.close();
      if (subscriber.isOpen) subscriber.destroy();
    },
  };
}
