import { Problem } from "../../base/problem.ts";
import type { RuleId } from "../../spec/rules/all.ts";
import { type Break, FAULTS, nameOfBreak, OVERALL_RULES, ownerOf, SINK, type Step } from "../history/breaks.ts";
import type { Plan } from "../scenario/plan.ts";

export function checkBreak(name: string): void {
  if (new RegExp(`^(${FAULTS.join("|")})@[1-9]\\d*$`).test(name)) return;
  throw new Problem(`--break takes a fault and a step's number, such as crash@3. The faults are ${FAULTS.join(", ")}.`);
}

function breaksAt({ dependency, of, isKnownByReply }: Step, step: number, { has }: Plan, statuses: number[]): Break[] {
  if (of === "repeat") return isKnownByReply ? [] : [{ fault: "outage", step }];
  const all: [boolean, Omit<Break, "step">][] = [
    [!isKnownByReply, { fault: "outage" }],
    [true, { fault: "lost-reply" }],
    ...statuses.map((ending): [boolean, Omit<Break, "step">] => [dependency === SINK, { fault: "lost-reply", ending }]),
    [has("restart"), { fault: "crash" }],
    [has("dependencies") && !isKnownByReply, { fault: "overtaken" }],
    [has("dependencies") && !isKnownByReply, { fault: "overtaken", ending: "fails" }],
  ];
  return all.flatMap(([fits, one]) => (fits ? [{ ...one, step }] : []));
}

/**
 * The breaks that these rules are about. Rules that are about them all get those of the others, or else every one.
 * `statuses` are the 5xx statuses that the sink gives after it has done the work.
 */
export function breaksFor(steps: Step[], rules: RuleId[], plan: Plan, statuses: number[] = []): Break[] {
  const all = steps.flatMap((step, at) => breaksAt(step, at + 1, plan, statuses));
  if (plan.onlyBreak) return all.filter((one) => nameOfBreak(one) === plan.onlyBreak);
  const owners = rules.filter((rule) => !OVERALL_RULES.includes(rule));
  const isChosen = ({ fault, step }: Break): boolean =>
    owners.includes(ownerOf(fault, steps[step - 1] as Step, plan.has("dependencies"))) ||
    // A lost reply from the sink is what makes a target use a forwarded key again.
    (fault === "lost-reply" && rules.includes("forward.stable") && steps[step - 1]?.dependency === SINK) ||
    // An overtaken step that fails is judged against the same step failing alone.
    (fault === "outage" && owners.includes("flight.overtaken") && steps[step - 1]?.of === "first call");
  const needsAll = owners.length === 0 && !(rules.length === 1 && rules[0] === "forward.stable");
  return needsAll ? all : all.filter(isChosen);
}
