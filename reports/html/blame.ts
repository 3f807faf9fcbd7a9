import type { Finding, Outlined, Report } from "../../runner/verdict/report.ts";
import { findingsByHarm } from "../failures.ts";

/** What is wrong with one exchange, in a word or two, and on which side of it. */
export interface Blame {
  says: string;
  side: "request" | "reply";
}

export interface Evidence {
  findings: Finding[];
  events: Outlined[];
}

/** The request during which the first forbidden send was made, if no other can have made it. */
function senderIn({ events }: Evidence, { exchanges }: Finding): number | undefined {
  const send = events.find(
    (one) => one.type === "delivery" && one.isForbidden && one.owners?.some((n) => exchanges.includes(n)),
  );
  if (send?.type !== "delivery" || send.owners?.length !== 1) return undefined;
  const [n] = send.owners;
  return events.some((one) => one.type === "exchange" && one.n === n && one.until >= send.at) ? n : undefined;
}

function blameFor(kind: Report["kind"], evidence: Evidence, finding: Finding): [number | undefined, Blame] {
  const { harm, seen, exchanges } = finding;
  const last = exchanges.at(-1);
  if (kind !== "server") {
    // An SDK's finding names all the attempts of a call, and says which one it is about.
    const attempt = exchanges[Number(/^Attempt (\d+)/.exec(seen)?.[1]) - 1];
    const says = harm === "extra send" ? "paid again" : harm ? "last attempt, not paid" : "wrong request";
    return [attempt ?? last, { says, side: "request" }];
  }
  if (harm === "lost send") return [last, { says: "never sent", side: "reply" }];
  if (!harm) return [last, { says: "wrong reply", side: "reply" }];
  if (seen.startsWith("a new send")) return [last, { says: "taken as new", side: "reply" }];
  const sender = senderIn(evidence, finding);
  return [sender ?? last, { says: sender ? "made the extra send" : "its call was sent too often", side: "request" }];
}

/** The exchanges that the findings are about, by their `n`, the worst first. */
export function blameIn(kind: Report["kind"], evidence: Evidence): Map<number, Blame[]> {
  const blamed = new Map<number, Blame[]>();
  for (const finding of findingsByHarm(evidence.findings)) {
    const [n, blame] = blameFor(kind, evidence, finding);
    if (n !== undefined) blamed.set(n, [...(blamed.get(n) ?? []).filter(({ says }) => says !== blame.says), blame]);
  }
  return blamed;
}
