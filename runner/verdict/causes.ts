import type { Contract } from "../../spec/contract.ts";
import { type RuleId, ruleById } from "../../spec/rules/all.ts";
import { levelOf, type Trait } from "../../spec/rules/rule.ts";
import type { PlanEvent, PlannedScenario } from "../history/events.ts";
import type { Found } from "./sends.ts";

/** What one scenario left behind. */
export interface Evidence {
  found: Found[];
  /** The sends that a 2xx confirmed and that were never made. `found` has them too, or the wrong replies that hid them. */
  lostSends?: Found[];
  untested?: string;
}

export interface Charge {
  status: "pass" | "fail" | "untested";
  reason?: string;
  findings: Found[];
  /** The second and lost sends that it saw, if its own rule is no must and no other failure explains them. */
  unclaimed: Found[];
}

/** A basic rule's findings are its own, unless every call is broken or the target loses its keys. */
const BENEATH_BASIC: Trait[] = ["anything", "used key"];

/** Charges each cause to one rule, by what the catalogue says about which failure explains which. */
export function chargesFor(
  { rules, scenarios }: PlanEvent,
  contract: Contract,
  evidence: (Evidence | undefined)[],
): (scenario: number) => Charge {
  const charges = new Map<number, Charge>();
  const ruleOf = (at: number): RuleId => (scenarios[at] as PlannedScenario).rule;
  const musts = new Set(
    rules
      .filter(({ id, unstated }) => unstated !== "noted" && levelOf(ruleById(id), contract) === "must")
      .map(({ id }) => id),
  );
  const fails = (at: number): boolean => chargeOf(at).status === "fail";
  const shows = (at: number, trait: Trait): boolean =>
    evidence[at]?.found.some(({ traits }) => traits.includes(trait)) ?? false;
  const ruleFails = (id: RuleId, trait?: Trait): boolean =>
    scenarios.some(({ rule }, at) => rule === id && (!trait || shows(at, trait)) && fails(at));

  /** The traits by which a finding may be explained. */
  function traitsOf(at: number, { traits }: Pick<Found, "traits">): Trait[] {
    const { isBasic, role, explainsOnlyWith } = ruleById(ruleOf(at));
    if (explainsOnlyWith && shows(at, explainsOnlyWith)) return ["anything"];
    const isOwn = role === "takes second sends" || (isBasic && !traits.includes("second send"));
    return ["anything" as const, ...traits].filter((trait) => !isOwn || BENEATH_BASIC.includes(trait));
  }

  /** The failures that explain a finding. Advice never excuses a must, or the gate would open on a real fault. */
  function causesOf(at: number, found: Pick<Found, "traits">, asMust: boolean): RuleId[] {
    const excuses = (id: RuleId): boolean => musts.has(id) || !asMust;
    const traits = traitsOf(at, found);
    const explaining = rules.filter(({ id }) => {
      const { explains = [], explainsOnlyWith } = ruleById(id);
      const isApt = id !== ruleOf(at) && excuses(id) && explains.some((trait) => traits.includes(trait));
      return isApt && ruleFails(id, explainsOnlyWith);
    });
    const beneath = (scenarios[at] as PlannedScenario).standsOn.filter((one) => excuses(ruleOf(one)) && fails(one));
    return [...beneath.map(ruleOf), ...explaining.map(({ id }) => id)];
  }

  /** A detail is charged here only if the rule that is about it holds elsewhere, and is as strong as this one. */
  function isCovered(at: number, { detail }: Found): boolean {
    const about = detail && rules.find(({ id }) => id !== ruleOf(at) && ruleById(id).covers === detail)?.id;
    return about !== undefined && (ruleFails(about) || (musts.has(ruleOf(at)) && !musts.has(about)));
  }

  function decide(at: number): Charge {
    const { found = [], lostSends = [], untested } = evidence[at] ?? {};
    const own = found.filter((one) => !isCovered(at, one));
    if (own.length === 0 && untested === undefined) return { status: "pass", findings: [], unclaimed: [] };

    const isMust = musts.has(ruleOf(at));
    const findings = own.filter((one) => causesOf(at, one, isMust).length === 0);
    // Where the contract is silent on a rule, it does not say which of the rule's calls are distinct.
    const isStated = !rules.some(({ id, unstated }) => id === ruleOf(at) && unstated);
    const isHarmful = ({ traits }: Found): boolean =>
      traits.includes("second send") || (isStated && traits.includes("lost send"));
    const unclaimed = isMust
      ? []
      : [...own, ...lostSends].filter((finding) => isHarmful(finding) && causesOf(at, finding, true).length === 0);
    if (findings.length > 0) return { status: "fail", findings, unclaimed };
    const [cause] = [{ traits: [] }, ...own].flatMap((one) => causesOf(at, one, isMust));
    return {
      status: "untested",
      reason: cause ? `Not judged, because ${cause} failed.` : untested,
      findings,
      unclaimed,
    };
  }

  function chargeOf(at: number): Charge {
    if (!charges.has(at)) {
      // While a scenario is being decided it counts as not failed, so two that explain each other cannot both hide.
      charges.set(at, { status: "untested", findings: [], unclaimed: [] });
      charges.set(at, decide(at));
    }
    return charges.get(at) as Charge;
  }
  return chargeOf;
}
