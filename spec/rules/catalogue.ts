import { bundled } from "../bundled.ts";
import type { Need } from "../needs.ts";
import type { Spec } from "../read-contract.ts";
import { clientRules } from "./client.ts";
import { type Level, levelOf, type Rule, statementOf } from "./rule.ts";
import { sdkRules } from "./sdk.ts";
import { serverRules } from "./server.ts";

export interface Entry {
  id: string;
  level: Level;
  statement: string;
  needs: Need[];
  clause: string;
  applies: boolean;
}

const entryOf =
  ({ contract, operation }: Spec) =>
  (rule: Rule): Entry => ({
    id: rule.id,
    level: levelOf(rule, contract),
    statement: statementOf(rule, contract),
    needs: rule.needs?.filter((need) => need !== "body") ?? [],
    clause: rule.clause,
    applies: (rule.applies?.(contract, operation) ?? true) === true,
  });

/** Every rule, in the terms of a contract. The client rules are always in those of the payouts provider, and the SDK rules use none. */
export function catalogue(spec: Spec = bundled.xulo as Spec): Entry[] {
  return [...serverRules.map(entryOf(spec)), ...[...clientRules, ...sdkRules].map(entryOf(bundled.payouts as Spec))];
}
