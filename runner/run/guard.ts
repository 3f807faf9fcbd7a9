import { isContainer, places } from "../../base/json.ts";
import { Problem } from "../../base/problem.ts";
import type { Settings } from "../config/settings.ts";

/** Refuses a run that could reach real people or real money unasked. It comes before any lookup or connection. */
export function guard(settings: Settings, sends: number, allowRemote: boolean): void {
  const { remote, isLocal, config, addressing, dependencies, operation } = settings;
  const [first] = remote;
  if (first !== undefined && !allowRemote) {
    throw new Problem(
      `${new URL(first).host} is not loopback, and a run makes about ${sends} real sends (more on a faulty target). ` +
        "If it is a test system that you may use, pass --allow-remote. --dry-run shows the plan.",
    );
  }
  const far = dependencies.find((dependency) => !dependency.isLocal);
  if (far && !allowRemote) {
    throw new Problem(
      `The dependency ${far.name} is at ${far.host}, which is not loopback, and a run writes to it and cuts its connections. ` +
        "If it is a test system that you may use, pass --allow-remote.",
    );
  }
  if (isLocal || addressing.isSafe) return;
  const hasFields = places(operation.body ?? {}).some(
    ({ value }) => value !== null && !isContainer(value) && !String(value).includes("{{"),
  );
  const vary =
    config.request?.vary || (!hasFields && operation.marker !== undefined)
      ? undefined
      : "`request.vary`: the fields that onceproof may change, such as [/meta].";
  const needed = addressing.advice.remote ?? vary;
  if (needed) throw new Problem(`A target on another machine needs ${needed}`);
}
