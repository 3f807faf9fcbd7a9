import { onlyAcknowledges } from "../../spec/terms.ts";
import { type Break, describeStep, type Step } from "../history/breaks.ts";
import type { Call, Reply, SendOptions } from "../scenario/call.ts";
import { isAcknowledgement, isSuccess } from "../scenario/reply.ts";
import { isStuck, saysDone } from "../scenario/signs.ts";
import { stageFor } from "../scenario/stage.ts";
import { Trial } from "../scenario/trial.ts";
import { attempt, type Site } from "./site.ts";
import type { Survey } from "./survey.ts";
import { isSameStep, type Steerer, type Trace } from "./tracer.ts";

/** One call with a key of its own, which meets one fault and is then retried. */
export class Broken {
  readonly break: Break;
  readonly step: Step;
  readonly call: Call;
  readonly trial: Trial;
  readonly traces: Trace[] = [];
  /** The markers that were answered as done. */
  readonly promised = new Set<string>();
  hasFired = false;
  /** Its last reply told the caller to ask again, or there was none. */
  isOpen = true;
  /** When it was last counted, it had had a 2xx that said it was done, and had not been sent. */
  isOwed = false;
  readonly #markers = new Set<string>();
  /** A sender goes on after any other reply, even one that says that the work is done. */
  #hasHad2xx = false;
  readonly #site: Site;
  readonly #survey: Survey;

  constructor(site: Site, survey: Survey, chosen: Break) {
    this.#site = site;
    this.#survey = survey;
    this.break = chosen;
    this.step = survey.steps[chosen.step - 1] as Step;
    this.trial = new Trial(site.access.history);
    this.call = stageFor(site.plan, site.access, this.trial).newCall({ marker: site.stock.take() });
    this.trial.record({ type: "break", ...chosen });
  }

  /** Adds a line to the timeline. */
  tell(label: string): void {
    this.trial.record({ type: "fault", label });
  }

  tellFault(what: string): void {
    this.trial.record({ type: "fault", label: `FAULT: ${what}`, isFault: true });
  }

  /** Records that the fault has struck. `what` is left out if the timeline has the fault already. */
  fire(what?: string): void {
    this.hasFired = true;
    if (what) this.tellFault(what);
    this.trial.record({ type: "fired" });
  }

  #tellStep(step: Step): void {
    const number = this.#survey.steps.findIndex((one) => one.of === step.of && isSameStep(one, step)) + 1;
    this.trial.record({
      type: "fault",
      label: `step: ${describeStep(step)}`,
      step: { dependency: step.dependency, name: step.name, ...(number > 0 && { number }) },
    });
  }

  /** Follows the request that is sent next. Its steps go into the timeline. */
  follow(steerer: Steerer = {}, of: Step["of"] = this.step.of): Trace {
    const trace = this.#site.tracer.follow(this.call, of);
    // After the fault, several requests may share the steps, and the deliveries say enough.
    const onStep = (step: Step): void => void (this.hasFired || this.#tellStep(step));
    trace.steerer = { onStep, ...steerer };
    this.traces.push(trace);
    return trace;
  }

  async send(label: string, call: Call = this.call, options?: SendOptions): Promise<Reply | undefined> {
    const { marker } = call;
    this.#markers.add(marker);
    const reply = await attempt(call, label, options);
    const { learnt, settings } = this.#site.access;
    const isWaiting =
      reply !== undefined &&
      (isStuck(reply, this.#survey.plain[0].repeat, learnt.signs, settings.contract) ||
        (await this.#isEventOutstanding(reply)));
    if (marker === this.call.marker) this.isOpen = !reply || isWaiting;
    if (!reply) return undefined;
    const isDone = !isWaiting && saysDone(reply, this.#survey.plain[0].reply, settings.contract);
    if (isDone) this.promised.add(marker);
    this.#hasHad2xx ||= isDone && isSuccess(reply);
    this.trial.record({
      type: "answer",
      marker,
      request: reply.id,
      says: isDone ? "done" : isWaiting ? "in progress" : "final",
    });
    return reply;
  }

  /** A receiver may answer 409 both in flight and to a finished duplicate, so the count tells the two apart. */
  async #isEventOutstanding(reply: Reply): Promise<boolean> {
    const { contract } = this.#site.access.settings;
    if (!onlyAcknowledges(contract) || reply.status !== 409 || isAcknowledgement(reply, contract)) return false;
    return (await this.#survey.sendsOf(reply.call.marker)) === 0;
  }

  /** Counts its sends, and says whether one that was promised is still missing. */
  async read(): Promise<boolean> {
    const counts = await Promise.all(
      [...this.#markers].map(async (marker) => ({ marker, all: await this.#survey.countsOf(marker) })),
    );
    const sends = Object.fromEntries(counts.map(({ marker, all }) => [marker, Math.max(...all)]));
    const done = counts.flatMap(({ marker, all }) => (all.includes(0) ? [] : [marker]));
    this.trial.record({ type: "reading", sends, done });
    this.isOwed = this.#hasHad2xx && done.length === 0;
    return this.promised.size > 0 && done.length === 0;
  }
}
