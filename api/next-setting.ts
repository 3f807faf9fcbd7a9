import type { Given } from "../runner/run/capabilities.ts";
import type { RunPlan } from "../runner/run/plan.ts";
import type { Judgement } from "../runner/verdict/judge.ts";
import type { NextSetting } from "../runner/verdict/report.ts";
import { nameOf, type RuleResult } from "../runner/verdict/report.ts";
import { OFFERS, type Offer } from "./offers.ts";

interface Ran {
  plan: RunPlan;
  judgement: Pick<Judgement, "rules" | "waitingOnLeases">;
}

/** For each rule that the plan can bring to a result, the titles of the scenarios that decide it. */
function decidersIn({ event }: RunPlan): Map<string, string[]> {
  const titles = new Map<string, string[]>();
  for (const { id, omission } of event.rules) if (!omission) titles.set(id, []);
  for (const { rule, title, part, omission } of event.scenarios) {
    if (part !== "needed") continue;
    if (omission) titles.delete(rule);
    else titles.get(rule)?.push(title);
  }
  return titles;
}

/** The rules of one operation that have no result, and that would be tested if the offer were taken. */
function gainedBy({ gives, settles, isOpen }: Offer, { plan, judgement }: Ran): RuleResult[] {
  const isGiven = gives !== undefined && plan.given[gives];
  if (plan.isLeftOut || plan.onlyBreak || isGiven || !(isOpen?.(plan) ?? true)) return [];
  const next = gives ? plan.replan({ [gives]: true } satisfies Partial<Given>) : plan;
  const [now, then] = [decidersIn(plan), decidersIn(next)];
  return judgement.rules.filter((rule) => {
    if (rule.status === "pass" || rule.status === "fail") return false;
    const [before, after] = [now.get(rule.id) ?? [], then.get(rule.id) ?? []];
    if (after.some((title) => !before.includes(title))) return true;
    const isWaitingOnLeases = judgement.waitingOnLeases.some((id) => id === rule.id);
    return after.length > 0 && rule.status === "untested" && Boolean(settles?.({ ...rule, isWaitingOnLeases }, next));
  });
}

/** Plans the run again with each setting that it lacks, and picks the one that adds the most musts, and then shoulds. */
export function nextSetting(operations: Ran[]): NextSetting | undefined {
  const all = OFFERS.map((offer): NextSetting => {
    const gained = operations.flatMap((one) =>
      gainedBy(offer, one).map(({ id, level }) => ({ level, name: nameOf({ id, operation: one.plan.name }) })),
    );
    const named = (wanted: string): string[] => gained.filter(({ level }) => level === wanted).map(({ name }) => name);
    return { name: offer.name, action: offer.action, musts: named("must"), shoulds: named("should"), docs: offer.docs };
  });
  return all
    .filter(({ musts, shoulds }) => musts.length + shoulds.length > 0)
    .sort((a, b) => b.musts.length - a.musts.length || b.shoulds.length - a.shoulds.length)[0];
}
