const untested = (reason: string) => ({ status: "untested", reason }) as const;
const absent = (reason: string) => ({ status: "not-applicable", reason }) as const;

/** What a rule may need beyond a URL and credentials, each with what becomes of the rule without it. */
export const LACKS = {
  count: untested("Sends cannot be counted. Set `sink` or `effects`."),
  hold: untested("No call can be held in flight. Set `sink` or `dependencies`."),
  clock: untested("The target's time cannot be moved. Set `clock`, or run with --planted FILE."),
  audiences: untested("No test audience is named. Set `audiences`."),
  "two apps": untested("There is only one app. Add a second to `apps`."),
  "rate limit": untested("The limit is unknown, and no rate-limit header shows it. Set `rateLimit`."),
  replicas: absent("There is one URL. List each replica in `url` to test this."),
  restart: absent("onceproof was not told how to restart the target. Set `restart` to test this."),
  sink: absent("The target's downstream cannot be broken. Set `sink` to test this."),
  dependencies: absent("The target's database and cache are not connected. Set `dependencies` to test this."),
  body: absent("The operation has no body to compare."),
  "log-in": absent("The app's token never changes. Set `setup`, or a `key` command, to test this."),
  steps: absent("A call's steps cannot be seen. Set `sink` or `dependencies` to test this."),
};

export const NO_MARKER = untested(
  "The operation has no {{marker}}, so its sends cannot be counted. Add one, or set `before` and `marker`.",
);

/** These follow from the others, so no report lists them. */
export const IMPLIED: Need[] = ["sink", "steps", "body", "log-in"];

export type Need = keyof typeof LACKS;

export const CANNOT_TELL =
  "The replies have no id or header that tells a replay from a new send. Set `sink` or `effects` to count the sends, " +
  "or `override.replay.id` if the replies do have an id.";

export const COUNT_SATURATED =
  "`effects` was never seen to count more than one send for a marker, even under two keys, so it might miss a second send. " +
  "It must count each send. If the target keeps one record for each reference, count its sends with `sink`.";
