import { describeMs } from "../../base/time.ts";
import { tolerances } from "../../runner/config/tolerances.ts";
import { Absent } from "../../runner/scenario/endings.ts";
import type { Call } from "../../runner/sdk/calls.ts";
import { describeRepeat, type Repeat, repeatsOf } from "../../runner/sdk/repeats.ts";
import type { SdkScenario, SdkStage } from "../../runner/sdk/scenario.ts";
import { call, type Script, status } from "../../runner/sdk/script.ts";
import { limited, unavailable } from "./scripts.ts";

const { earlyMs, retryAfterSeconds } = tolerances.sdk;

const getDelayMs = ({ attempt, previous }: Repeat): number => attempt.at - previous.until;

const getRepeatsAfter = (statusCode: number, calls: Call[]): Repeat[] =>
  repeatsOf(calls).filter(({ previous }) => previous.reply?.status === statusCode);

/** Fails each repeat that came before its Retry-After had passed. Returns whether all of them waited. */
function checkDelays(repeats: Repeat[], { fail }: SdkStage): boolean {
  const getRetryAfter = ({ previous }: Repeat): number => Number(previous.reply?.headers["retry-after"]);
  const earlyRepeats = repeats.filter((repeat) => getDelayMs(repeat) < getRetryAfter(repeat) * 1000 - earlyMs);
  for (const repeat of earlyRepeats) {
    const actual = `${describeRepeat(repeat)} came after ${describeMs(getDelayMs(repeat))}.`;
    fail(`a wait of ${getRetryAfter(repeat)} s`, actual, [repeat.call]);
  }
  return earlyRepeats.length === 0;
}

const createScenario = (statusCode: number, script: Script): SdkScenario => ({
  rule: "sdk.retry-after",
  title: `a repeat waits for the Retry-After of a ${statusCode}`,
  async run(stage) {
    const controlScript = [call(status(statusCode)), call()];
    const [calls, controlCalls] = await Promise.all([stage.play(script), stage.play(controlScript)]);
    const repeats = getRepeatsAfter(statusCode, calls);
    if (repeats.length === 0) {
      throw new Absent(`The SDK does not repeat a call after a ${statusCode} with Retry-After.`);
    }
    if (!checkDelays(repeats, stage)) return;

    // A back-off that outlasts Retry-After without the header shows nothing, so a longer Retry-After is tried.
    const backoffMs = Math.max(0, ...getRepeatsAfter(statusCode, controlCalls).map(getDelayMs));
    if (backoffMs < retryAfterSeconds * 1000 - earlyMs) return;
    const longerSeconds = Math.ceil((2 * backoffMs) / 1000);
    const longerCalls = await stage.play([call(status(statusCode, longerSeconds)), call()]);
    checkDelays(getRepeatsAfter(statusCode, longerCalls), stage);
  },
});

export const retryAfterScenarios: SdkScenario[] = [createScenario(503, unavailable), createScenario(429, limited)];
