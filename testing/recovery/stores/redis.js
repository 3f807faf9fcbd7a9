import { createClient } from "redis";
import { log } from "../service.js";

/** While Redis is down, commands fail at once. None is sent twice. */
export const connect = (reconnectStrategy = 50) =>
  createClient({ url: process.env.REDIS_URL, disableOfflineQueue: true, socket: { reconnectStrategy } })
    .on("error", log)
    .connect();
