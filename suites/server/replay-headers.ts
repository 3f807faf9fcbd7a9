import { randomBytes, randomUUID } from "node:crypto";
import type { Reply } from "../../runner/scenario/call.ts";
import { TryAgain, Untested } from "../../runner/scenario/endings.ts";
import { isSuccess, summary } from "../../runner/scenario/reply.ts";
import type { Scenario } from "../../runner/scenario/scenario.ts";
import type { Stage } from "../../runner/scenario/stage.ts";
import { wasSentAgain } from "./steps.ts";

const hex = (bytes: number): string => randomBytes(bytes).toString("hex");

/** The headers that differ between the attempts of a real client, each with its value on a first call or a retry. */
const VARYING = {
  traceparent: () => `00-${hex(16)}-${hex(8)}-01`,
  "X-Request-Id": () => randomUUID(),
  "User-Agent": (isRetry) => (isRetry ? "onceproof-retry/2.0" : "onceproof/1.0"),
  "Accept-Encoding": (isRetry) => (isRetry ? "identity" : "gzip, br"),
} satisfies Record<string, (isRetry: boolean) => string>;

type Name = keyof typeof VARYING;

interface Retried {
  names: Name[];
  first: Reply;
  /** There is none if the first call was refused. */
  retry?: Reply;
  outcome: "not tried" | "sent again" | "refused" | "not sent";
}

const valuesOf = (names: Name[], isRetry: boolean): Record<string, string> =>
  Object.fromEntries(names.map((name) => [name.toLowerCase(), VARYING[name](isRetry)]));

/** The headers that are neither the key's carrier nor the config's own. */
function freeHeaders({ contract, setsHeader, note }: Stage): Name[] {
  const names = (Object.keys(VARYING) as Name[]).filter(
    (name) => name.toLowerCase() !== contract.key.header?.toLowerCase(),
  );
  const fixed = names.filter((name) => setsHeader(name.toLowerCase()));
  for (const name of fixed) note(`${name} was left as the config sets it.`);
  if (fixed.length === names.length) throw new Untested("The config sets each of these headers. Leave one out.");
  return names.filter((name) => !fixed.includes(name));
}

/** Makes a new call with these headers, and retries it with another value in each. */
async function retryWithOther(stage: Stage, names: Name[]): Promise<Retried> {
  const call = stage.newCall({ headers: valuesOf(names, false) });
  const first = await call.send();
  if (!isSuccess(first)) return { names, first, outcome: "not tried" };
  const label = names.length > 0 ? `a retry with another ${names.join(", ")}` : "a retry with the same headers";
  const retry = await call.with({ headers: valuesOf(names, true) }).send(label);
  if (await wasSentAgain(stage, first, retry)) return { names, first, retry, outcome: "sent again" };
  return { names, first, retry, outcome: stage.relation(first, retry) === "refusal" ? "refused" : "not sent" };
}

function judge({ check, has, note }: Stage, { names, first, retry, outcome }: Retried): void {
  if (!retry) note(`${names.join(", ")} was not tried, since a first call with it got ${summary(first)}`);
  else if (outcome === "refused") note(`${retry.label} is refused: ${summary(retry)}`);
  else {
    check(retry).that(outcome !== "sent again", "no new send", `a new send: ${summary(retry)}`, {
      against: first,
      traits: has("count") ? ["second send"] : [],
    });
  }
}

export const otherHeaders: Scenario = {
  rule: "replay.headers",
  title: "a retry with other trace and client headers sends nothing",
  async run(stage) {
    const names = freeHeaders(stage);
    const together = await retryWithOther(stage, names);
    if (together.outcome === "not sent") return;
    if (together.outcome === "sent again" && (await retryWithOther(stage, [])).outcome === "sent again") {
      throw new Untested("A retry with the same headers is sent again too, so the headers are not the cause.");
    }

    // One at a time, to name the header, and so that the refusal of one does not hide what another does.
    const apart = await Promise.all(names.map((name) => retryWithOther(stage, [name])));
    if (apart.every(({ retry }) => !retry))
      throw new TryAgain(`The first call was refused: ${summary(together.first)}`);
    for (const one of apart) judge(stage, one);
    if (together.outcome === "sent again" && !stage.hasFindings()) judge(stage, together);
  },
};
