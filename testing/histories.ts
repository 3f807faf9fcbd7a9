import { History } from "../runner/history/history.ts";
import { Trial } from "../runner/scenario/trial.ts";

/** Writes a small history by hand. Each scenario is a rule id, or the fields of a planned one. */
export function historyOf(scenarios, { counter = "sink", rules = [] } = {}) {
  const history = new History();
  const planned = scenarios.map((one) => ({
    title: "t",
    part: "needed",
    standsOn: [],
    ...(one.rule ? one : { rule: one }),
  }));
  const ids = [...new Set(planned.map(({ rule }) => rule))].filter((id) => !rules.some((rule) => rule.id === id));
  history.add({
    type: "plan",
    rules: [...rules, ...ids.map((id) => ({ id }))],
    scenarios: planned,
    counter,
    capabilities: [],
  });

  /** One try of the scenario at this place. */
  const tryOf = (at, act = () => {}, ending = {}) => {
    const trial = new Trial(history, at, true);
    act({
      trial,
      request(marker, key, shape = "plain") {
        const [id, request] = [history.newId(), { method: "POST", url: "/", headers: {}, body: "" }];
        trial.record({ type: "request", id, label: "call", request, marker, scope: key, shape, carriers: ["header"] });
        history.add({ type: "reply", request: id, status: 200, headers: {}, body: "" });
      },
      deliver: (marker, fields) =>
        history.add({
          type: "delivery",
          id: history.newId(),
          route: "POST /",
          outcome: "sent",
          mentions: [{ marker, pointer: "" }],
          batches: [],
          ...fields,
        }),
      find: (fields) =>
        trial.record({ type: "expectation", expected: "this", seen: "that", requests: [], traits: [], ...fields }),
      expectSends: (marker, sends) =>
        trial.record({
          type: "expected-sends",
          marker,
          least: Array(sends).fill("plain"),
          most: Array(sends).fill("plain"),
        }),
    });
    trial.end(ending);
  };
  return { history, tryOf };
}
