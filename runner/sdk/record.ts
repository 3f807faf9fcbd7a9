import type { Secrets } from "../../base/secrets/secrets.ts";
import type { PlannedRule, PlannedScenario, RequestEvent, RunEvent } from "../history/events.ts";
import { History } from "../history/history.ts";
import { type Attempt, attemptsOf, type Call } from "./calls.ts";
import { describeKey } from "./repeats.ts";
import type { Outcome } from "./scenario.ts";
import { describeFault } from "./script.ts";

const SHOWN_FINDINGS = 3;
const SHOWN_CALLS = 4;
const BODY_CHARACTERS = 2000;
/** These describe bytes on the wire, and a report has the body unpacked. */
const WIRE_HEADERS = ["host", "connection", "content-length", "content-encoding", "transfer-encoding"];

function requestOf({ request, origin }: Attempt, secrets: Secrets): RequestEvent["request"] {
  const headers = Object.entries(request.headers).filter(([name]) => !WIRE_HEADERS.includes(name));
  return {
    method: request.method,
    url: origin + request.url,
    headers: Object.fromEntries(headers.map(([name, value]) => [name, secrets.hideNamed(name, value)])),
    body: secrets.excerpt(request.text, BODY_CHARACTERS),
  };
}

/** Adds a call's attempts to a trial, and returns their ids. */
function recordCall(history: History, trial: number, call: Call, name: string, secrets: Secrets): number[] {
  secrets.spare(call.marker);
  return attemptsOf(call).map((attempt, nth) => {
    const { fault, reply, at, until, keys } = attempt;
    for (const { value } of keys) secrets.spare(value);
    const [id, label] = [history.newId(), `${name}, attempt ${nth + 1}, with ${describeKey(attempt)}`];
    const request = requestOf(attempt, secrets);
    history.add({ type: "request", trial, id, label, request, marker: call.marker, carriers: [] }, at);
    if (reply)
      history.add({ type: "reply", request: id, ...reply, body: secrets.excerpt(reply.body, BODY_CHARACTERS) }, until);
    else if (fault) history.add({ type: "no-reply", request: id, error: describeFault(fault) }, until);
    return id;
  });
}

function recordTrial(history: History, scenario: number, outcome: Outcome, secrets: Secrets): void {
  const { calls, notes, untested, isAbsent } = outcome;
  const findings = outcome.findings.slice(0, SHOWN_FINDINGS);
  const typical = calls.some(({ faults }) => faults.length > 0)
    ? calls.filter(({ faults }) => faults.length > 0)
    : calls;
  const shown =
    findings.length > 0 ? [...new Set(findings.flatMap(({ about }) => about))] : typical.slice(0, SHOWN_CALLS);
  const times = shown.flatMap(attemptsOf).flatMap(({ at, until }) => [at, until]);
  const [trial, from] = [history.newId(), Math.min(performance.now(), ...times)];

  history.add({ type: "begin", trial, scenario, isCounted: false }, from);
  const ids = new Map(shown.map((call, at) => [call, recordCall(history, trial, call, `call ${at + 1}`, secrets)]));
  for (const { expected, seen, about } of findings) {
    const requests = about.flatMap((call) => ids.get(call) ?? []);
    history.add({ type: "expectation", trial, expected, seen, requests, traits: [] });
  }
  const more = outcome.findings.length - findings.length;
  if (more > 0) history.add({ type: "note", trial, text: `${more} more findings like those shown are left out.` });
  for (const text of notes) history.add({ type: "note", trial, text });
  history.add({ type: "end", trial, untested, isAbsent }, Math.max(from, ...times));
}

/** The history of a run. It is written afterwards, since scenarios share their calls. */
export function historyOf(
  rules: PlannedRule[],
  capabilities: string[],
  outcomes: Outcome[],
  secrets: Secrets,
): readonly RunEvent[] {
  const history = new History();
  const scenarios = outcomes.map(
    ({ scenario: { rule, title }, isAbsent }): PlannedScenario => ({
      rule,
      title,
      part: isAbsent ? "extra" : "needed",
      standsOn: [],
    }),
  );
  history.add({ type: "plan", rules, scenarios, capabilities });
  for (const [at, outcome] of outcomes.entries()) recordTrial(history, at, outcome, secrets);
  return history.events;
}
