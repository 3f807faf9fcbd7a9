// The only module that reads the sentences of a report. It recovers facts that format 1 has no typed field for.
import type { Harm } from "../runner/history/events.ts";
import type { BaselineFinding } from "./baseline.ts";

const VERSIONS_WITHOUT_HARM = ["0.1.0", "0.2.0"];

/** Returns the `harm` of `finding`, which is from a report of `version`. Returns `undefined` for a wrong response. */
export function getHarm({ harm, expected, seen }: BaselineFinding, version: string): Harm | undefined {
  if (!VERSIONS_WITHOUT_HARM.includes(version)) return harm;
  if (/never sent|would drop it|^never paid/.test(seen)) return "lost send";
  return /(^|: )sends \w+/.test(expected) || /^a new send|^paid twice/.test(seen) ? "extra send" : undefined;
}

/** Returns the ids of the rules whose failure is given in `reason` as why a rule or a scenario was not judged. */
export function parseExplainingRules(reason: string = ""): string[] {
  const match = /^Not judged, because (.+) failed\.$|\bSee ([a-z]+\.[a-z-]+)[.,]/.exec(reason);
  return (match?.[1] ?? match?.[2])?.split(" and ") ?? [];
}

/** Splits the title of a scenario that one rule ran and another was charged with, such as "a race (from flight.race)". */
export function parseScenarioTitle(fullTitle: string): { title: string; sourceRuleId?: string } {
  const [, title = fullTitle, sourceRuleId] = /^(.*) \(from ([a-z]+\.[a-z-]+)\)$/s.exec(fullTitle) ?? [];
  return { title, sourceRuleId };
}

export interface ResponseSignature {
  /** The label of the request. */
  request: string;
  /** What was expected of the response, and its actual status. */
  mismatch: string;
}

/** Identifies a wrong response across runs: its statuses, and its text without ids, numbers and bodies. */
export function getResponseSignature({ expected, seen }: BaselineFinding): ResponseSignature {
  const maskValues = (text: string): string => text.replace(/[\w-]*\d[\w.-]*/g, "#");
  const [request = "", expectation = ""] = expected.split(": ");
  const parseStatus = (text: string): string => /^\d{3}\b/.exec(text)?.[0] ?? "";
  const expectedText = maskValues(expectation.replace(/[{[<"].*/s, ""));
  return {
    request: maskValues(request),
    mismatch: [parseStatus(expectation), expectedText, parseStatus(seen)].join(" "),
  };
}
