import type { Finding } from "../../runner/verdict/report.ts";
import { capitalised, counted } from "../wording.ts";
import { clipped } from "./parts.ts";

const MAX_CHARACTERS = 240;
/** The markers, payouts and keys that a finding lists, which say nothing at a glance. */
const IDS = / of marker \w+( and \w+)*| \(po-[^)]*\)|(?<=\d keys): .*/g;
/** How a drill's audit starts a finding. */
const PAYOUTS = /^(paid twice|never paid|paid otherwise): (\d+)(.*)/s;

const firstOf = (text: string): string => text.replace(/\.( [A-Z`].*)?$/s, "");

/** What was seen, if that says by itself what is wrong. */
function selfContained(seen: string): string | undefined {
  const [, what, count, rest = ""] = PAYOUTS.exec(seen) ?? [];
  if (what) return `${counted(Number(count), "payout was", "payouts were")} ${what}${firstOf(rest)}`;
  return /^[A-Z"].* .*\.$/s.test(seen) ? clipped(firstOf(seen), MAX_CHARACTERS) : undefined;
}

function compared(expected: string, seen: string): string {
  const [, request, wanted = expected] = /^([^:]+): (.*)$/s.exec(expected) ?? [];
  const [should, got] = [wanted, seen].map((text) => clipped(text.replace(/\.$/, ""), MAX_CHARACTERS / 2));
  if (request) return `${request}: expected ${should}, but got ${got}`;
  return `Expected ${should}, but ${/^(the |it |po-|\d+ of )/.test(seen) ? "" : "saw: "}${got}`;
}

/** A finding in one sentence. What this leaves out stands under the picture. */
export function sentenceOf(finding: Finding): string {
  const seen = finding.seen.replace(IDS, "");
  return capitalised(selfContained(seen) ?? compared(finding.expected, seen)).replace(/(?<!…)$/, ".");
}
