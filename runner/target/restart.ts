import { setTimeout as sleep } from "node:timers/promises";
import { Problem } from "../../base/problem.ts";
import { tolerances } from "../config/tolerances.ts";
import type { HttpClient } from "../http/client.ts";
import type { StartedTarget } from "./started.ts";

/** Restarts the target, and says whether it was seen down. */
export type Restart = () => Promise<boolean>;

export const NEVER_DOWN = "The target was never seen down. `restart` must stop the process that serves `url`.";

export function restartStarted(targets: StartedTarget[]): Restart {
  return async () => {
    const down = await Promise.all(targets.map((target) => target.kill()));
    await Promise.all(targets.filter((_, at) => down[at]).map((target) => target.start()));
    return down.every(Boolean);
  };
}

/** Watches the target while the user's own hook restarts it. A gateway's error counts as down, like no reply. */
export function restartWatched(hook: () => Promise<unknown>, url: string, http: HttpClient): Restart {
  const isUp = (): Promise<boolean> =>
    http.send({ method: "GET", url: `${url}/`, headers: {}, isFresh: true, timeoutMs: tolerances.replyMs }).then(
      ({ status }) => status < 502 || status > 504,
      () => false,
    );

  return async () => {
    let endedAt = Number.POSITIVE_INFINITY;
    const done = hook().finally(() => {
      endedAt = performance.now();
    });
    done.catch(() => {});
    let wasDown = false;
    while (!wasDown && performance.now() < endedAt + tolerances.lingerMs)
      wasDown = !(await sleep(tolerances.pollMs).then(isUp));
    await done;
    while (!(await isUp())) {
      if (performance.now() > endedAt + tolerances.commandMs) {
        throw new Problem(`${url} did not come back after \`restart\`.`);
      }
      await sleep(tolerances.countPollMs);
    }
    return wasDown;
  };
}
