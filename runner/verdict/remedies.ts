import type { Contract } from "../../spec/contract.ts";
import { type RuleId, ruleById } from "../../spec/rules/all.ts";
import { type Break, OVERALL_RULES, SINK, type Step } from "../history/breaks.ts";

const FORWARD = "Forward a key to the downstream that is the same on every try";
const TOGETHER = "Write the key and the effect in one transaction.";

const LAPSED = "The lock on the key expired, and the retry after that was taken for a new call.";

/** Stands between a likely cause and its remedy. */
export const REMEDY = " Remedy: ";

/** The known remedy for a failure of this shape. */
function remedyFor(rule: RuleId, { step }: Break, steps: Step[], isAfterLease: boolean, { errors }: Contract): string {
  // A contract that never stores a 5xx rules out the answer "outcome unknown", so only a forwarded key is left.
  const mustResume = errors.unknown === "free";
  const first = steps.filter(({ of }) => of === "first call");
  const sinkAt = first.findIndex(({ dependency }) => dependency === SINK);
  const boundary = first
    .slice(0, Math.max(0, sinkAt))
    .findLast(({ name }) => /^(BEGIN|START TRANSACTION|COMMIT)\b/i.test(name));

  if (rule === "recovery.redelivery") return `${FORWARD}, such as the id of the outbox row.`;
  if (rule === "forward.stable")
    return "Build the downstream request only from values that are stored with the key, or store the request itself.";
  if (rule === "recovery.resumes") {
    const afterLease = mustResume ? "resume with a forwarded key" : 'answer "outcome unknown", and send nothing';
    return `Let the lock on a key expire (a lease). Once it has, ${afterLease}.`;
  }
  if (rule === "recovery.lost") {
    return (
      "Answer 2xx only once the work is done, or is in an outbox that tries until it is. " +
      "If the target would have tried again later, set `clock` or `sink.waitSeconds`."
    );
  }
  if (rule === "flight.overtaken")
    return "Claim the key in one atomic write before the work, and let only its holder free it.";
  if (steps[step - 1]?.of === "repeat")
    return "When the store cannot say whether a key is used, answer 503 and send nothing.";
  if (sinkAt < 0) return TOGETHER;
  if (mustResume && (isAfterLease || step - 1 >= sinkAt)) return `${FORWARD}, and let a retry resume the call.`;
  if (isAfterLease)
    return `A lease that runs out does not show that nothing was sent. ${FORWARD}, or answer "outcome unknown".`;
  if (boundary && !/^COMMIT/i.test(boundary.name)) {
    return `The send is inside the key's transaction, so a rollback forgets the key and not the send. ${FORWARD}, or commit the key before sending.`;
  }
  if (step - 1 < sinkAt) return "When the key cannot be claimed, answer 503 and send nothing.";
  return `Keep the key once the send may have gone out, as after any 5xx, and answer "outcome unknown". Or: ${FORWARD.toLowerCase()}.`;
}

/** A failure's likely cause, with its remedy. `isAfterLease`: nothing was sent again until a lease ran out. */
export function causeOf(rule: RuleId, broken: Break, steps: Step[], isAfterLease: boolean, contract: Contract): string {
  const isByRetry = isAfterLease && !OVERALL_RULES.includes(rule);
  return (isByRetry ? LAPSED : ruleById(rule).cause) + REMEDY + remedyFor(rule, broken, steps, isAfterLease, contract);
}
