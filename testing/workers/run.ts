import { judgeDrills } from "../drills.ts";
import { ROOT } from "../machine.ts";
import { ruleOf } from "../targets.ts";

/** Returns the result of client.workers for a strategy of client.js, or of sqlite_client.py after `sqlite-`. */
export async function judgeWorkers(strategy, redis = undefined) {
  const command = strategy.startsWith("sqlite-")
    ? ["python3", `${ROOT}testing/workers/sqlite_client.py`, strategy.replace("sqlite-", "")]
    : [process.execPath, `${ROOT}testing/workers/client.js`, strategy];
  return ruleOf(await judgeDrills({ command, redis }, "two processes"), "client.workers");
}
