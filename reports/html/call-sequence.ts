import { SINK } from "../../runner/history/breaks.ts";
import type { ExchangeOutline, Moment, Outlined, Report, TracedDelivery } from "../../runner/verdict/report.ts";
import { type Blame, blameIn, type Evidence } from "./blame.ts";
import { endOf, sendLabels } from "./labels.ts";
import { clipped } from "./parts.ts";
import type { Row, Sequence } from "./sequence.ts";

/** The table of steps has the whole of a long statement. */
const STEP_CHARACTERS = 110;

/** What each row is drawn with. */
interface Scene {
  kind: Report["kind"];
  caller: string;
  target: string;
  blamed: Map<number, Blame[]>;
  labels: Map<TracedDelivery, string>;
  /** The first send too many, and the marker of the call that failed. */
  forbidden?: Outlined;
  marker?: string;
  /** The requests that made that call's sends, up to the forbidden one. */
  senders: number[];
}

const isForbidden = (event: Outlined): boolean => event.type !== "exchange" && event.isForbidden === true;

function sceneOf(kind: Report["kind"], evidence: Evidence): Scene {
  const { events } = evidence;
  const [blamed, forbidden] = [blameIn(kind, evidence), events.find(isForbidden)];
  const [worst] = blamed.keys();
  const failed =
    forbidden?.type === "delivery" ? forbidden : events.find((one) => one.type === "exchange" && one.n === worst);
  const marker = failed?.type === "moment" ? undefined : failed?.marker;
  const senders = events.flatMap((one) =>
    one.type === "delivery" && one.marker === marker && one.at <= (forbidden?.at ?? one.at)
      ? (one.owners?.slice(0, 2) ?? [])
      : [],
  );
  const [caller, target] =
    kind === "server" ? ["caller", "target"] : [kind === "sdk" ? "SDK" : kind, "API (onceproof)"];
  return { kind, caller, target, blamed, labels: sendLabels(events), forbidden, marker, senders };
}

function exchangeRows({ kind, caller, target, blamed, marker, senders }: Scene, exchange: ExchangeOutline): Row[] {
  const { n, label, at, until, reply } = exchange;
  const [worst] = blamed.keys();
  const need = n === worst || senders.includes(n) ? "cause" : exchange.marker === marker ? "context" : undefined;
  const marked = (side: Blame["side"], text: string): Pick<Row, "label" | "mark" | "need"> => {
    const says = blamed.get(n)?.flatMap((blame) => (blame.side === side ? [blame.says] : [])) ?? [];
    if (says.length === 0) return { label: text, need };
    return { label: `${text}: ${says.join(", ")}`, mark: "wrong", need: n === worst ? "failure" : "context" };
  };
  const answer = marked("reply", `#${n} ${endOf(exchange)}`);
  // An SDK's API is onceproof, which fails only on purpose.
  const isFault = kind !== "server" && (reply === undefined || reply.status >= 400);
  // A withheld reply is missed from the start, though its connection may end only after the retry.
  const endsAt = isFault && !reply ? at : Math.max(at, until);
  return [
    { at, kind: "request", ends: [caller, target], ...marked("request", `#${n} ${label}`) },
    { at: endsAt, kind: "reply", ends: [target, caller], ...answer, ...(isFault && { mark: "fault" }) },
  ];
}

function deliveryRows(scene: Scene, delivery: TracedDelivery, step?: Moment): Row[] {
  const { at, until, held, outcome, marker } = delivery;
  const isCause = marker === scene.marker && !delivery.isForbidden;
  const need = delivery === scene.forbidden ? "failure" : isCause ? "cause" : undefined;
  const label = [step && nameOfStep(step), scene.labels.get(delivery)].filter(Boolean).join(": ");
  const kind = outcome === "sent" ? "send" : "request";
  const rows: Row[] = [
    {
      at: step?.at ?? at,
      kind,
      ends: [scene.target, SINK],
      label,
      need,
      ...(delivery.isForbidden && { mark: "wrong" }),
    },
  ];
  if (!held || delivery.isAbandoned || outcome === "abandoned") return rows;
  return [
    ...rows,
    { at: until, kind: "reply", ends: [SINK, scene.target], label: "the hold ends", need: need && "context" },
  ];
}

const nameOfStep = ({ step }: Moment): string =>
  `${step?.number ? `step ${step.number}, ` : ""}${clipped(step?.name ?? "", STEP_CHARACTERS)}`;

function momentRow({ target, forbidden }: Scene, moment: Moment, next?: Outlined): Row {
  const { at, label, step, isFault } = moment;
  if (step) {
    const need = next?.type === "moment" && next.isFault ? "cause" : "context";
    return { at, kind: "request", ends: [target, step.dependency], label: nameOfStep(moment), need };
  }
  if (moment.isForbidden)
    return { at, kind: "note", label, mark: "wrong", need: moment === forbidden ? "failure" : undefined };
  return isFault
    ? { at, kind: "note", label, mark: "fault", need: "failure" }
    : { at, kind: "note", label, need: "cause" };
}

/** A step at the sink and the delivery that follows it are one request, and so one arrow. */
function deliveriesOfSteps(events: Outlined[]): Map<Moment, TracedDelivery> {
  const deliveries = new Map<Moment, TracedDelivery>();
  let open: Moment | undefined;
  for (const event of events) {
    if (event.type === "moment" && event.step?.dependency === SINK) open = event;
    if (event.type !== "delivery" || !open) continue;
    deliveries.set(open, event);
    open = undefined;
  }
  return deliveries;
}

/** What passed between the caller, the target and each of its dependencies. */
export function callSequence(kind: Report["kind"], evidence: Evidence): Sequence {
  const { events } = evidence;
  const [scene, deliveries] = [sceneOf(kind, evidence), deliveriesOfSteps(events)];
  const merged = new Set(deliveries.values());
  const rowsOf = (event: Outlined, at: number): Row[] => {
    if (event.type === "exchange") return exchangeRows(scene, event);
    if (event.type === "delivery") return merged.has(event) ? [] : deliveryRows(scene, event);
    const delivery = deliveries.get(event);
    return delivery ? deliveryRows(scene, delivery, event) : [momentRow(scene, event, events[at + 1])];
  };
  const rows = events.flatMap(rowsOf).sort((a, b) => a.at - b.at);
  const reached = new Set([scene.caller, scene.target, ...rows.flatMap(({ ends }) => ends ?? [])]);
  const hasSink = reached.delete(SINK);
  return {
    lanes: [...reached, ...(hasSink ? [SINK] : [])],
    rows,
    caption: [
      hasSink && "The sink stands in for the downstream service.",
      events.some((event) => event.type === "moment" && event.step) && "Steps are drawn up to the fault.",
    ]
      .filter(Boolean)
      .join(" "),
  };
}
