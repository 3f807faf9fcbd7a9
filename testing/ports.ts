import { reservePort } from "../runner/target/port.ts";

/** A port that is this process's until it ends. */
export const freePort = async () => (await reservePort()).port;
