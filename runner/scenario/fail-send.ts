import { tolerances } from "../config/tolerances.ts";
import type { Sink } from "../target/sink.ts";
import type { Call, Reply } from "./call.ts";
import { TryAgain, Untested } from "./endings.ts";
import { isSuccess } from "./reply.ts";
import type { Trial } from "./trial.ts";

const NOT_REACHED = "The call ended before its send reached the sink.";

/** How the sink fails a send: it refuses the request, or it does the work and answers 5xx. */
export type SendFault = "refusal" | "lost-reply";

/**
 * Sends a call, gives its send `fault` for as long as the target goes on trying it, and returns the reply. A handler that
 * throws may close the connection instead, and then there is none.
 */
export async function sendWithFault(
  sink: Sink | undefined,
  trial: Trial,
  call: Call,
  fault: SendFault,
): Promise<Reply | undefined> {
  if (!sink) throw new Untested("This needs a send that fails, which only the sink can cause. Set `sink`.");
  await call.prepare();
  const isRefusal = fault === "refusal";
  const endFault = sink.injectFault(call.marker, isRefusal ? "failed" : sink.indeterminateStatuses[0]);
  trial.onEnd(endFault);
  const options = { isTimed: true, takesErrors: true, heldMs: tolerances.replyMs };
  const label = isRefusal ? "first call, whose send fails" : "first call, whose send is made and gets a 5xx";
  const sending = call.send(label, options).catch(() => undefined);
  const ending = await Promise.race([sending, trial.pause(tolerances.replyMs).then(() => "still trying" as const)]);
  endFault();

  const outcomes = sink.tally.deliveries(call.marker).map(({ outcome }) => outcome);
  if (ending === "still trying")
    throw new Untested("The target went on retrying a failed send, so no call could be made to fail.");
  if (!isRefusal) {
    if (!outcomes.includes("sent")) throw new TryAgain(NOT_REACHED);
    return ending;
  }
  if (outcomes.includes("sent"))
    throw new TryAgain("The target batched this send with those of other calls, so it was not failed.");
  if (ending && isSuccess(ending)) {
    throw new Untested("The target answers 2xx whatever becomes of its send, so no call could be made to fail.");
  }
  if (!outcomes.includes("failed")) throw new TryAgain(NOT_REACHED);
  return ending;
}
