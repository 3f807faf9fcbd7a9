import { only, type PlannedRule } from "../history/events.ts";
import { doubtIn } from "../history/trials.ts";
import { type RunRecord, trialsOf } from "./record.ts";
import type { RuleResult, Verdict } from "./report.ts";

export interface Note {
  text: string;
  /** It does not change what the verdict means. */
  isMinor: boolean;
}

/** What a rule's scenarios noted, and which of them needed a second try. */
function scenarioNotes(record: RunRecord, { id }: PlannedRule): Note[] {
  return record.plan.scenarios.flatMap(({ rule, title }, at) => {
    const [last, earlier] = rule === id ? trialsOf(record, at).toReversed() : [];
    const doubt = earlier && doubtIn(earlier.events);
    const noted = only("note", last?.events ?? []).map((one) => ({
      text: `${id}: ${one.text}`,
      isMinor: one.isMinor ?? false,
    }));
    const retried = { text: `${id}: "${title}" was tried twice. The first try saw: ${doubt}`, isMinor: false };
    return doubt ? [...noted, retried] : noted;
  });
}

/** What a rule's status does not say: what was seen where the contract is silent, and what a pass went without. */
function statusNotes(
  { unstated }: PlannedRule,
  { id, status, statement, scenarios }: RuleResult,
  verdict: Verdict,
): Note[] {
  const [finding] = scenarios.flatMap(({ findings }) => findings);
  const silent = (seen: string): Note[] => [{ text: `${id}: the contract is silent here. ${seen}`, isMinor: true }];
  if (unstated === "noted" && finding) return silent(`${finding.expected.replace(/: .*/, "")} got ${finding.seen}`);
  if (status !== "pass" || unstated === "watched") return [];
  if (unstated) return silent(`The target ${statement}.`);
  const skipped = scenarios.filter((one) => one.status === "untested");
  return [...new Set(skipped.map(({ reason }) => reason))].map((reason) => {
    const titles = skipped.filter((one) => one.reason === reason).map(({ title }) => `"${title}"`);
    // Only a pass claims that nothing is left to test.
    return { text: `${id} passed without ${titles.join(" or ")}. ${reason}`, isMinor: verdict !== "pass" };
  });
}

export const ruleNotes = (record: RunRecord, planned: PlannedRule, result: RuleResult, verdict: Verdict): Note[] => [
  ...scenarioNotes(record, planned),
  ...statusNotes(planned, result, verdict),
];

/** What the sink saw that no count shows. */
export function sinkNotes({ tally, byMarker, events }: RunRecord): string[] {
  const unrouted = [
    ...new Set(only("delivery", events).flatMap(({ isUnrouted, route }) => (isUnrouted ? [route] : []))),
  ];
  const markers = [...byMarker.keys()];
  const dropped = markers
    .flatMap((marker) => tally.deliveries(marker))
    .filter(({ outcome, keyCheck }) => outcome === "repeat" || keyCheck === "in-flight" || keyCheck === "mismatch");
  const unmatched = [...tally.unmatched].map(([route, count]) => `${count} to ${route}`);
  const longKeyCount = only("delivery", events).filter(({ keyCheck }) => keyCheck?.result === "too-long").length;
  return [
    longKeyCount > 0 &&
      `The sink answered ${longKeyCount} of the target's requests with 400, because their forwarded key had over 255 characters. ` +
        "Forward a hash of the key.",
    dropped.length > 0 &&
      `The verdict rests on a forwarded key: ${dropped.length} of the target's requests to the sink had the idempotency key of an earlier one, and were not ` +
        "counted. If your downstream does not drop such repeats, set `sink.key: false`.",
    unrouted.length > 0 &&
      `These requests to the sink match no entry of \`sink.routes\`, and got the default reply: ${unrouted.slice(0, 5).join(", ")}.`,
    unmatched.length > 0 &&
      `The sink got requests that it could not trace to a call (they had no marker), and did not count them: ${unmatched.slice(0, 5).join(", ")}.`,
  ].filter((note) => note !== false);
}

/** The minor ones among a report's notes, each of which may have the names of operations in front. */
export function minorOf(all: string[], judgements: { notes: string[]; minorNotes: number[] }[]): string[] {
  const minor = [
    ...new Set(judgements.flatMap(({ notes, minorNotes }) => minorNotes.flatMap((at) => notes[at] ?? []))),
  ];
  return all.filter((note) => minor.some((text) => note.endsWith(text)));
}
