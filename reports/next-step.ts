import type { Report } from "../runner/verdict/report.ts";
import { capitalised, counted } from "./wording.ts";

/** The one setting that would add the most, as plain text to follow "Next:". There is none if nothing would add a rule. */
export function nextStep({ nextSetting, verdict }: Report): string | undefined {
  if (!nextSetting) return undefined;
  const { action, musts, shoulds, docs } = nextSetting;
  const adds = [
    ...(musts.length > 0 ? [counted(musts.length, "more must rule")] : []),
    ...(shoulds.length > 0 ? [counted(shoulds.length, `${musts.length > 0 ? "" : "more "}should rule`)] : []),
  ];
  // A failure may keep the new rules from being judged.
  const step = `${verdict === "fail" ? "after the fix, " : ""}${action} to test ${adds.join(" and ")}`;
  return `${capitalised(step)}. See onceproof's ${docs}`;
}
