import { describeMs, describeSeconds } from "../../base/time.ts";
import { LACKS } from "../../spec/needs.ts";
import { ruleById } from "../../spec/rules/all.ts";
import { only } from "../history/events.ts";
import type { Exchanged, RunRecord } from "./record.ts";
import type { RuleResult } from "./report.ts";

const SETTINGS_LACKED = [
  [LACKS.dependencies, "`dependencies`"],
  [LACKS.steps, "`sink` or `dependencies`"],
  [LACKS["log-in"], "`setup`"],
] as const;

/** The rules that are not applicable only for want of a setting, and that have no line of their own under "Not shown". */
function waitingRules(rules: RuleResult[]): string[] {
  const groups = SETTINGS_LACKED.flatMap(([{ reason }, setting]) => {
    const ids = rules.filter((rule) => rule.reason === reason && !ruleById(rule.id).notShown).map(({ id }) => id);
    return ids.length > 0 ? [`${ids.join(", ")} (${setting})`] : [];
  });
  return groups.length > 0 ? [`Other rules that need a setting: ${groups.join("; ")}.`] : [];
}

/** Returns the line that says how long sends were still counted after the first and the last repeat. */
function describeWatchTime({ events, requests }: RunRecord): string[] {
  const endMs = only("counting-ended", events).at(-1)?.at;
  const usedScopes = new Set<string>();
  const isRepeat = ({ scope }: Exchanged): boolean =>
    scope !== undefined && usedScopes.size === usedScopes.add(scope).size;
  const repeatTimes = [...requests.values()].filter(isRepeat).map(({ until }) => until);
  const watchTimes = repeatTimes.flatMap((timeMs) => (endMs !== undefined && timeMs <= endMs ? [endMs - timeMs] : []));
  if (watchTimes.length === 0) return [];
  const longest = describeMs(watchTimes.reduce((first, second) => Math.max(first, second)));
  const shortest = describeMs(watchTimes.reduce((first, second) => Math.min(first, second)));
  return [
    `Late sends: they were watched for ${longest} after the first repeat, and ${shortest} after the last. A later one would be missed.`,
  ];
}

/** What a run against a server did not try, so that nobody takes its verdict for more than it is. */
export function notShownBy(record: RunRecord, rules: RuleResult[]): string[] {
  const { plan, tally } = record;
  const { counter, capabilities, senderWithoutRetries } = plan;
  const untried = rules.flatMap(({ id, status }) => {
    const { notShown } = ruleById(id);
    if (!notShown || status === "pass" || status === "fail") return [];
    return [`${notShown.topic}: ${status === "untested" ? `${id} was not tested.` : notShown.why}`];
  });
  const heldSeconds = Math.floor(tally.longestHoldMs / 100) / 10;
  const longer = capabilities.includes("long hold") ? "" : " --thorough holds one for 65 s.";
  return [
    ...(counter ? [] : ["Sends: they were not counted, so only replies were judged. Set `sink` or `effects`."]),
    ...untried,
    heldSeconds > 0
      ? `Slow calls: none was held in flight for longer than ${describeSeconds(heldSeconds)}.${longer}`
      : `Slow calls: none was held in flight.${capabilities.includes("hold") ? "" : " Set `sink` or `dependencies`."}`,
    ...describeWatchTime(record),
    ...(senderWithoutRetries
      ? [
          `Redelivery: ${senderWithoutRetries} does not redeliver a failed event by itself, and this run retried each one. ` +
            "Unless you redeliver failed events, the work of an event that gets no 2xx is lost.",
        ]
      : []),
    ...waitingRules(rules),
  ];
}
