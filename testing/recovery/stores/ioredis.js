import { Redis } from "ioredis";
import { log } from "../service.js";

/** While Redis is down, commands fail at once. None is sent twice. */
export async function connect(options) {
  const redis = new Redis(process.env.REDIS_URL, {
    lazyConnect: true,
    enableOfflineQueue: false,
    maxRetriesPerRequest: 0,
    retryStrategy: () => 50,
    ...options,
  });
  await redis.on("error", log).connect();
  return redis;
}
