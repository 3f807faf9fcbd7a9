import fc from "fast-check";
import { isCountedByPath } from "../../runner/bodies/content.ts";
import type { Call, Reply } from "../../runner/scenario/call.ts";
import type { Scenario } from "../../runner/scenario/scenario.ts";
import type { Check, Stage } from "../../runner/scenario/stage.ts";
import { otherBody } from "./body.ts";
import { endpointScenarios } from "./endpoint.ts";
import { scopeScenarios } from "./scope.ts";

const SEQUENCES = 20;

/** The contract in a line: by app and key, the first body and its reply. */
type Model = Map<string, { body: number; first: Reply }>;
type Choice = { app: number; key: number; body: number };

interface System {
  stage: Stage;
  check: Check;
  callFor(choice: Choice): Call;
}

const send = (choice: Choice): fc.AsyncCommand<Model, System> => ({
  check: () => true,
  toString: () => `app ${choice.app + 1}, key ${choice.key + 1}, body ${choice.body + 1}`,
  async run(model, { stage: { contract }, check, callFor }) {
    const name = `${choice.app} ${choice.key}`;
    const known = model.get(name);
    const reply = await callFor(choice).send(this.toString());
    if (!known) {
      if (check(reply).isNew()) model.set(name, { body: choice.body, first: reply });
    } else if (known.body === choice.body || contract.otherBody === "replay") check(reply).replays(known.first);
    else if (contract.otherBody) check(reply).matches(contract.otherBody, { detail: "refusal of another body" });
  },
});

export const sequences: Scenario = {
  rule: "replay.response",
  title: "generated sequences of calls agree with a model of the contract",
  isExtra: true,
  when: ({ thorough, contract, operation }) =>
    thorough &&
    !operation.unique &&
    !operation.before &&
    !isCountedByPath(operation) &&
    contract.otherBody !== undefined,
  standsOn: [otherBody, ...scopeScenarios, ...endpointScenarios],
  sends: 4 * SEQUENCES,
  async run(stage) {
    const { newCall, newKey, forEach, contract, given } = stage;
    const apps = contract.scope.app === "separate" ? given.apps : 1;
    const choices = fc.record({ app: fc.nat(apps - 1), key: fc.nat(2), body: fc.nat(1) });
    const commands = fc.commands([choices.map(send)], { maxCommands: 16, size: "max" });

    await forEach(
      Array(SEQUENCES).fill(commands),
      async (sequence: Iterable<fc.AsyncCommand<Model, System>>, check) => {
        const keys = [0, 1, 2].map(() => newKey());
        const markers = new Map<string, string>();
        const callFor = ({ app, key, body }: Choice): Call => {
          const name = `${app} ${key} ${body}`;
          const call = newCall({ app, key: keys[key], ...(markers.has(name) && { marker: markers.get(name) }) });
          markers.set(name, call.marker);
          return call;
        };
        const model: Model = new Map();
        await fc.asyncModelRun(() => ({ model, real: { stage, check, callFor } }), sequence);
        for (const { first } of model.values()) check(first.call).sentOnce();
      },
    );
  },
};
