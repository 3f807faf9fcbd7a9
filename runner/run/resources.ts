import { only } from "../history/events.ts";
import type { Access } from "../scenario/access.ts";
import { Untested } from "../scenario/endings.ts";
import type { Alone, Resource } from "../scenario/scenario.ts";
import type { Stage } from "../scenario/stage.ts";
import type { Trial } from "../scenario/trial.ts";
import { Clock } from "../target/clock.ts";
import { Lockstep } from "../target/lockstep.ts";
import { control } from "./control.ts";
import { sharedExploration } from "./lease-dependencies.ts";
import type { Running, Shared } from "./shared.ts";

/** A resource, while the scenarios of one turn have it. */
export interface Lease {
  /** What a scenario's calls go through, if not the operation's usual access. */
  accessFor?(operation: Running): Access;
  /** What one scenario gets on top of its stage. */
  give(operation: Running, stage: Stage, trial: Trial): unknown;
  /** One scenario has ended. */
  leave?(): void;
  close?(): Promise<void>;
}

const FAKETIME_CAVEAT =
  "A store with a clock of its own, such as Redis or a database, looks the same under faketime: " +
  "with such a store, set `clock` to a URL or a command, or use --planted.";

const UNSEEN = "the `restart` function was taken at its word, since a restart in this process cannot be seen.";

async function leaseClock({ deployment, history, link, clock: own }: Shared, scenarios: number): Promise<Lease> {
  const faked = await deployment.startFaked?.();
  const moved = faked ? new Clock(faked.advance, history) : (own as Clock);
  const { reach, leave } = new Lockstep((seconds) => moved.advance(seconds), scenarios);
  const clock: Alone["clock"]["clock"] = {
    async reach(seconds) {
      await reach(seconds);
      if (moved.skippedKeyCount === 0) return;
      throw new Untested(
        `\`clock: redis\` did not age ${moved.skippedKeyCount} of the keys that the target created, since a client outside ` +
          "the relay has written them. Point that client at the relay, or set another `clock`.",
      );
    },
    get wasSeenToMove() {
      return moved.showedItsTime;
    },
    sawItWork: () => moved.sawItWork(),
    caveat: faked && FAKETIME_CAVEAT,
  };
  if (!faked) return { give: () => ({ clock }), leave };
  link.stopKeepingAlive();
  // `effects` reads the other instance.
  const accessFor = ({ access, plan }: Running): Access => ({
    ...access,
    urls: [faked.url],
    count: plan.event.counter === "effects" ? undefined : access.count,
  });
  return { give: () => ({ clock }), leave, accessFor, close: faked.stop };
}

/** One restart serves every scenario of the turn. */
function leaseProcess({ deployment, link }: Shared, scenarios: number): Lease {
  const { reach, leave } = new Lockstep(async () => (await deployment.restart?.()) ?? false, scenarios);
  const give = ({ access }: Running, { newCall }: Stage, trial: Trial): Alone["process"] => ({
    async restart() {
      trial.record({ type: "fault", label: "restart" });
      if (deployment.isRestartUnseen) trial.record({ type: "note", text: UNSEEN });
      const wasDown = await reach(1);
      link.stopKeepingAlive();
      if (wasDown) await control(access, newCall, () => true);
      return wasDown;
    },
  });
  return { give, leave };
}

function leaseLimit({ link }: Shared): Lease {
  const app = link.callers.length - 1;
  const give = ({ access: { settings, history } }: Running): Alone["rate limit"] => ({
    limit: {
      app,
      stated: settings.config.rateLimit,
      used: () => only("request", history.events).length,
      rest: (ms) => link.callers[app]?.pacer.pause(ms),
    },
  });
  return { give };
}

function leaseDependencies(shared: Shared): Lease {
  const explore = sharedExploration(shared);
  return { give: (operation): Alone["dependencies"] => ({ explore: (rule) => explore(operation, rule) }) };
}

/** Takes a resource for this many scenarios. It rejects with a `Problem` if it cannot be had. */
export async function lease(resource: Resource | undefined, shared: Shared, scenarios: number): Promise<Lease> {
  if (resource === "clock") return leaseClock(shared, scenarios);
  if (resource === "process") return leaseProcess(shared, scenarios);
  if (resource === "dependencies") return leaseDependencies(shared);
  if (resource === "rate limit") return leaseLimit(shared);
  return { give: ({ planted }) => (resource === "keys" ? { planted } : {}) };
}
