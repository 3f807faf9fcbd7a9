import { tolerances } from "../../runner/config/tolerances.ts";
import { Untested } from "../../runner/scenario/endings.ts";
import type { Scenario } from "../../runner/scenario/scenario.ts";
import { NEVER_DOWN } from "../../runner/target/restart.ts";
import { otherBody } from "./body.ts";
import { waitsEarly } from "./flight.ts";
import { repeatAndRelease } from "./hold-steps.ts";
import { burst, raceRounds, roundsOf } from "./race.ts";
import { each } from "./steps.ts";

const finished: Scenario = {
  rule: "durable.replicas",
  title: "each replica replays what another has finished",
  sends: 3,
  run: ({ newCall, begin, check, given: { replicas } }) =>
    each(replicas, async (replica) => {
      const first = await begin(newCall({ replica }), `first call on replica ${replica + 1}`);
      for (const other of replicas.filter((one) => one !== replica)) {
        if (!check(await first.call.with({ replica: other }).send(`repeat on replica ${other + 1}`)).replays(first))
          return;
      }
      check(first.call).sentOnce();
    }),
};

const changed: Scenario = {
  rule: "durable.replicas",
  title: "a replica refuses another body under a key that another replica has",
  when: ({ contract }) => typeof contract.otherBody === "object",
  standsOn: [finished, otherBody],
  async run({ newCall, begin, check, contract }) {
    const other = (await begin(newCall())).call.withOtherBody().with({ replica: 1 });
    const reply = await other.send("another body on replica 2");
    if (typeof contract.otherBody === "object") {
      check(reply).matches(contract.otherBody, { detail: "refusal of another body" });
    }
  },
};

const inFlight: Scenario = {
  rule: "durable.replicas",
  title: "a repeat on one replica ends in the replay of a call in flight on another",
  needs: ["hold"],
  isExtra: true,
  standsOn: [finished, waitsEarly],
  sends: 3,
  async run(stage) {
    const { replicas } = stage.given;
    for (const replica of replicas) {
      const call = stage.newCall({ replica });
      await repeatAndRelease(stage, await stage.hold(call), call.with({ replica: (replica + 1) % replicas.length }));
    }
  },
};

const racing: Scenario = {
  rule: "durable.replicas",
  title: "equal calls that reach all replicas together are one send",
  standsOn: [finished, burst],
  sends: roundsOf,
  run: (stage) =>
    raceRounds(stage, "durable.replicas", () => {
      const [call, replicas] = [stage.newCall(), stage.given.replicas];
      return [...replicas, ...replicas].map((replica) => call.with({ replica }));
    }),
};

export const restarted: Scenario = {
  rule: "durable.restart",
  title: "a repeat after a kill and restart is replayed",
  alone: "process",
  sends: 2,
  async run({ newCall, begin, check, pause, restart, learnt }) {
    const first = await begin(newCall());
    // A store may write its log a moment after it answers, and a send may follow the reply.
    await pause(Math.max(tolerances.flushMs, 2 * learnt.lagMs));
    if (!(await restart())) throw new Untested(NEVER_DOWN);
    check(await first.call.send("repeat after the restart")).replays(first);
  },
};

export const durableScenarios: Scenario[] = [finished, changed, inFlight, racing, restarted];
