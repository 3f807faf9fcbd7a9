import type { Scenario } from "../../runner/scenario/scenario.ts";
import type { RuleId } from "../../spec/rules/all.ts";
import { restarted } from "./durable.ts";

/** The target is broken once for all of these, and each rule is judged on its share of what happened. */
const explored = (rule: RuleId, title: string, sends: number = 0, standsOn: Scenario[] = []): Scenario => ({
  rule,
  title,
  sends,
  standsOn,
  alone: "dependencies",
  run: ({ explore }) => explore(rule),
});

export const lostReply = explored("recovery.unknown", "a retry after the downstream's reply was lost is not sent", 10);

const stableRequest: Scenario = {
  rule: "forward.stable",
  title: "each attempt under a forwarded key is the same request",
  sends: 0,
  alone: "dependencies",
  async run({ explore, sends }) {
    if (sends.hasForwardedKey()) await explore("forward.stable");
  },
};

export const recoveryScenarios: Scenario[] = [
  lostReply,
  explored("recovery.crash", "a retry after a kill at each step is not sent", 6, [restarted]),
  explored("recovery.outage", "a retry after an outage or a lost reply at each step is not sent", 30),
  explored("flight.overtaken", "a call that is overtaken at each step is sent once", 15),
  explored("recovery.lost", "each broken call that got a 2xx is sent"),
  explored("recovery.redelivery", "no broken call is sent twice before it is retried"),
  explored("recovery.resumes", "each broken call gets a final answer once its leases have run out"),
  stableRequest,
];
