import { tolerances } from "../../runner/config/tolerances.ts";
import type { Reply } from "../../runner/scenario/call.ts";
import { Untested } from "../../runner/scenario/endings.ts";
import { isSuccess } from "../../runner/scenario/reply.ts";
import type { Scenario } from "../../runner/scenario/scenario.ts";
import { idOf } from "../../runner/scenario/signs.ts";
import type { Stage } from "../../runner/scenario/stage.ts";
import type { ReplyPattern } from "../../spec/contract.ts";

const isQueued = ({ text }: Reply): boolean => /"(queued|pending|sending|processing|in.progress)"\s*[,}]/.test(text);

/** Waits until a queued send has gone out, by the best evidence that there is. */
async function untilSent({ contract, learnt, sends, has, pause }: Stage, first: Reply): Promise<void> {
  const isSeen = has("count") && (await sends.seen(first)) !== undefined;
  const id = idOf(first, learnt.signs);
  const path = id && contract.queued?.stats?.replace("{id}", encodeURIComponent(id));
  for (const restMs of path ? tolerances.statsPausesMs : []) {
    const stats = await first.call.with({ method: "GET", path, key: "" }).send("stats");
    if (!isSuccess(stats)) break;
    if (!isQueued(stats)) return;
    await pause(restMs);
  }
  if (!isSeen) throw new Untested("The queued send was not seen to go out, at the sink or in its stats. Set `sink`.");
  await pause(tolerances.queuedMs);
}

const queued = (form: "segment" | "tag"): Scenario => ({
  rule: "replay.queued",
  title: `a ${form} send that has gone out still replays its first reply`,
  sends: ({ has }) => (has("count") ? 2 : 1),
  async run(stage) {
    const { newCall, begin, check, contract, addressing, sends, has } = stage;
    if (!addressing.otherForms.includes(form))
      throw new Untested(`No ${form} audience is named. Set \`audiences.${form}\`.`);
    if (has("count")) sends.measureBy(await begin(newCall({ form }), `control ${form} send`));
    const first = await begin(newCall({ form }), `${form} send`);
    if (!check(first).matches(contract.queued?.reply as ReplyPattern)) return;

    await untilSent(stage, first);
    const repeat = await first.call.send();
    if (check(repeat).hasResultOf(first)) check(repeat).hasReplayHeader({ detail: "replay header" });
  },
});

/** Xulo's sends to a whole audience. */
export const xuloScenarios: Scenario[] = [queued("segment"), queued("tag")];
