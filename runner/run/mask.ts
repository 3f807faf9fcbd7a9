import { type Secrets, truncate } from "../../base/secrets/secrets.ts";
import type { Judgement } from "../verdict/judge.ts";
import type {
  BrokenCall,
  Exchange,
  Finding,
  Moment,
  Outlined,
  RecoveryStep,
  RuleResult,
  ScenarioResult,
  TracedDelivery,
} from "../verdict/report.ts";

const MAX_CHARACTERS = 2000;
const MAX_HEADERS = 60;
/** Up to this size, each part of a request is kept whole, so that the request can be made again. */
const MAX_OWN_CHARACTERS = 64 * 1024;

function maskedOwn(text: string, secrets: Secrets): string {
  if (text.length <= MAX_OWN_CHARACTERS) return secrets.hide(text);
  return `${secrets.excerpt(text, MAX_CHARACTERS)} (cut: ${Buffer.byteLength(text)} bytes were sent)`;
}

/** Why a masked request cannot be made again from its text and the variables in it, if it cannot. */
function inexactOf(sent: Exchange["request"], shown: Exchange["request"], secrets: Secrets): Exchange["inexact"] {
  const partsOf = ({ url, headers, body }: Exchange["request"]): string[] => [
    url,
    body,
    ...Object.entries(headers).flat(),
  ];
  const [before, after] = [partsOf(sent), partsOf(shown)];
  if (before.length > after.length || before.some(({ length }) => length > MAX_OWN_CHARACTERS)) return "cut";
  // Only in a header does a variable stand before masking, for a signature. Elsewhere a shell would expand plain text.
  if (/\$\{[A-Z_]\w*\}/.test(sent.url + sent.body)) return "masked";
  return after.every((text, at) => text === before[at] || secrets.restore(text) === before[at]) ? undefined : "masked";
}

/** Quotes each mask that replaced a number in a JSON text, so that the text stays valid JSON. */
function quoteMaskedNumbers(text: string): string {
  if (!/^\s*[[{]/.test(text)) return text;
  return text.replace(/"(?:[^"\\]|\\.)*"?|(-?\$\{\w+\})/g, (token, mask) => (mask ? `"${mask}"` : token));
}

/** Tells `secrets` the URLs and the ids of all exchanges, so that no finding or header masks one as a token. */
function registerResourceIds({ rules }: Judgement, { resourceIds }: Secrets): void {
  const events = rules.flatMap(({ scenarios }) => scenarios.flatMap((scenario) => scenario.events));
  for (const event of events) {
    if (event.type !== "exchange") continue;
    resourceIds.addOwnUrls(event.request.url);
    resourceIds.addOwnUrls(event.request.body.slice(0, MAX_OWN_CHARACTERS));
    resourceIds.addIdFields(event.reply?.body ?? "");
  }
}

/** The masking functions of one report. Each caches its results, since exchanges repeat most of their texts. */
interface TextMasks {
  maskExcerpt(text: string): string;
  maskRequestText(text: string): string;
  maskResponseBody(text: string): string;
  /** Returns the function that masks a value of the response header `name`. */
  getHeaderMask(name: string): (value: string) => string;
}

function memoize<Result>(compute: (text: string) => Result): (text: string) => Result {
  const results = new Map<string, Result>();
  return (text) => {
    const result = results.get(text) ?? compute(text);
    results.set(text, result);
    return result;
  };
}

const createTextMasks = (secrets: Secrets): TextMasks => ({
  maskExcerpt: memoize((text) => secrets.excerpt(text, MAX_CHARACTERS)),
  maskRequestText: memoize((text) => maskedOwn(text, secrets)),
  maskResponseBody: memoize((text) => quoteMaskedNumbers(secrets.hide(text))),
  getHeaderMask: memoize((name) => memoize((value) => truncate(secrets.hideNamed(name, value), MAX_CHARACTERS))),
});

function maskedExchange({ request, reply, error, ...rest }: Exchange, secrets: Secrets, masks: TextMasks): Exchange {
  const { maskExcerpt, maskRequestText, maskResponseBody, getHeaderMask } = masks;
  // The secrets in our own headers are known, and what stands around them is needed to make the request again.
  const headers = (all: Record<string, string>, isOurs: boolean): Record<string, string> =>
    Object.fromEntries(
      Object.entries(all)
        .slice(0, MAX_HEADERS)
        .map(([name, value]) => [maskExcerpt(name), isOurs ? maskRequestText(value) : getHeaderMask(name)(value)]),
    );
  const shown = {
    ...request,
    url: maskRequestText(request.url),
    headers: headers(request.headers, true),
    body: maskRequestText(request.body),
  };
  const headersLeftOut = Object.keys(reply?.headers ?? {}).length - MAX_HEADERS;
  return {
    ...rest,
    label: maskExcerpt(rest.label),
    request: shown,
    inexact: inexactOf(request, shown, secrets),
    reply: reply && {
      status: reply.status,
      headers: headers(reply.headers, false),
      body: maskResponseBody(reply.body),
      ...(headersLeftOut > 0 && { headersLeftOut }),
    },
    error: error && maskExcerpt(error),
  };
}

/** A judgement with no secret in any of its texts. */
export function masked(judgement: Judgement, secrets: Secrets): Judgement {
  registerResourceIds(judgement, secrets);
  const masks = createTextMasks(secrets);
  const hide = (text: string): string => secrets.hide(text);
  const aside = (one: Moment | TracedDelivery): Moment | TracedDelivery =>
    one.type === "moment"
      ? { ...one, label: hide(one.label), step: one.step && { ...one.step, name: hide(one.step.name) } }
      : { ...one, route: one.route && hide(one.route) };
  const outline = (one: Outlined): Outlined =>
    one.type === "exchange"
      ? { ...one, label: hide(one.label), error: one.error && secrets.excerpt(one.error, MAX_CHARACTERS) }
      : aside(one);
  const finding = (one: Finding): Finding => ({ ...one, expected: hide(one.expected), seen: hide(one.seen) });
  const call = (one: BrokenCall): BrokenCall => ({
    ...one,
    findings: one.findings.map(finding),
    events: one.events.map(outline),
  });
  const step = ({ calls = {}, ...one }: RecoveryStep): RecoveryStep => ({
    ...one,
    name: hide(one.name),
    calls: Object.fromEntries(Object.entries(calls).map(([fault, all]) => [fault, all.map(call)])),
  });
  const scenario = (one: ScenarioResult): ScenarioResult => ({
    ...one,
    reason: one.reason && hide(one.reason),
    findings: one.findings.map(finding),
    events: one.events.map((event) =>
      event.type === "exchange" ? maskedExchange(event, secrets, masks) : aside(event),
    ),
  });
  const rule = (one: RuleResult): RuleResult => ({
    ...one,
    reason: one.reason && hide(one.reason),
    ...(one.advice && { advice: { ...one.advice, rerun: hide(one.advice.rerun) } }),
    scenarios: one.scenarios.map(scenario),
  });
  const { recovery } = judgement;
  return {
    ...judgement,
    recovery: recovery && { ...recovery, steps: recovery.steps.map(step) },
    rules: judgement.rules.map(rule),
    notes: judgement.notes.map(hide),
  };
}
